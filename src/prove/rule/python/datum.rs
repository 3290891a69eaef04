//! The values of Python expressions that need no running.

use std::f64::consts::{PI, TAU};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

/// Deeper syntax, and deeper or larger values, are passed over as unknown.
pub(super) const MOST_DEPTH: usize = 200;
const MOST_SIZE: usize = 20_000;

#[derive(Clone, Debug)]
pub(super) enum Datum {
    Tuple(Rc<[Datum]>, Extent),
    Text(Rc<str>),
    Int(i128),
    Float(f64),
    Bool(bool),
    Unknown,
}

/// How large a value is once its shared parts are written out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    size: usize,
    depth: usize,
}

impl Datum {
    fn tuple(items: Vec<Self>) -> Self {
        let mut own = Extent { size: items.len(), depth: 1 };
        for item in &items {
            if let Self::Tuple(_, inner) = item {
                own = Extent { size: own.size + inner.size, depth: own.depth.max(inner.depth + 1) };
            }
        }
        let fits = own.size <= MOST_SIZE && own.depth <= MOST_DEPTH;
        if fits { Self::Tuple(items.into(), own) } else { Self::Unknown }
    }

    pub(super) fn is_known(&self) -> bool {
        match self {
            Self::Tuple(items, _) => items.iter().all(Self::is_known),
            other => !matches!(other, Self::Unknown),
        }
    }

    fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }
}

/// A node's named children, without comments.
pub(super) fn children(node: Node) -> Vec<Node> {
    let is_code = |child: &Node| !matches!(child.kind(), "comment" | "line_continuation");
    node.named_children(&mut node.walk()).filter(is_code).collect()
}

/// What the names mean at one place of a text.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    text: &'a str,
    names: FxHashMap<&'a str, Datum>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, names: FxHashMap::default() }
    }

    pub(super) fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn bind(&mut self, name: &'a str, value: Datum) {
        self.names.insert(name, value);
    }

    pub(super) fn value(&self, node: Node) -> Datum {
        self.evaluate(node, 0).unwrap_or(Datum::Unknown)
    }

    fn evaluate(&self, node: Node, depth: usize) -> Option<Datum> {
        let inner = |node| self.evaluate(node, depth + 1);
        let field = |name| inner(node.child_by_field_name(name)?);
        let operator = || Some(self.text(node.child_by_field_name("operator")?));
        let text = self.text(node);
        Some(match node.kind() {
            _ if depth > MOST_DEPTH => return None,
            "tuple" => Datum::tuple(
                children(node).into_iter().map(|it| inner(it).unwrap_or(Datum::Unknown)).collect(),
            ),
            "parenthesized_expression" => inner(*children(node).first()?)?,
            "identifier" => self.names.get(text).cloned().or_else(|| constant(text))?,
            "attribute" => constant(text.strip_prefix("math.")?)?,
            "true" | "false" => Datum::Bool(text == "True"),
            "integer" => Datum::Int(integer(&text.replace('_', "").to_lowercase())?),
            "float" => Datum::Float(text.replace('_', "").parse().ok()?),
            "string" => self.string(node, depth)?,
            "concatenated_string" => {
                children(node).into_iter().map(inner).reduce(|a, b| binary("+", a?, b?))??
            }
            "unary_operator" => match (operator()?, field("argument")?) {
                ("-", Datum::Int(value)) => Datum::Int(value.checked_neg()?),
                ("~", Datum::Int(value)) => Datum::Int(!value),
                ("-", Datum::Float(value)) => Datum::Float(-value),
                ("+", number @ (Datum::Int(_) | Datum::Float(_))) => number,
                _ => return None,
            },
            "binary_operator" => binary(operator()?, field("left")?, field("right")?)?,
            "call" if self.text(node.child_by_field_name("function")?) == "float" => {
                match inner(*children(node.child_by_field_name("arguments")?).first()?)? {
                    Datum::Text(text) => Datum::Float(text.parse().ok()?),
                    other => Datum::Float(other.number()?),
                }
            }
            _ => return None,
        })
    }

    fn string(&self, node: Node, depth: usize) -> Option<Datum> {
        let mut whole = String::new();
        for part in children(node) {
            match (part.kind(), &children(part)[..]) {
                ("string_content", _) => {
                    whole += &self.text(part).replace("\\\r\n", "").replace("\\\n", "")
                }
                ("interpolation", &[value]) => match self.evaluate(value, depth + 1)? {
                    Datum::Text(text) => whole += &text,
                    Datum::Int(number) => whole += &number.to_string(),
                    _ => return None,
                },
                ("interpolation", _) => return None,
                _ => {}
            }
        }
        (whole.len() <= MOST_SIZE).then(|| Datum::Text(whole.into()))
    }
}

/// Of the module `math`.
fn constant(name: &str) -> Option<Datum> {
    let constants = [("pi", PI), ("tau", TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    constants.iter().find(|own| own.0 == name).map(|own| Datum::Float(own.1))
}

fn integer(text: &str) -> Option<i128> {
    let radix = |(prefix, radix)| Some((text.strip_prefix(prefix)?, radix));
    let (digits, radix) =
        [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(radix).unwrap_or((text, 10));
    i128::from_str_radix(digits, radix).ok()
}

fn binary(operator: &str, left: Datum, right: Datum) -> Option<Datum> {
    Some(match (operator, &left, &right) {
        ("+", Datum::Text(a), Datum::Text(b)) if a.len() + b.len() <= MOST_SIZE => {
            Datum::Text(format!("{a}{b}").into())
        }
        (_, &Datum::Int(a), &Datum::Int(b)) if operator != "/" && (operator != "**" || b >= 0) => {
            let count = u32::try_from(b).ok();
            Datum::Int(match operator {
                "+" => a.checked_add(b)?,
                "-" => a.checked_sub(b)?,
                "*" => a.checked_mul(b)?,
                "**" => a.checked_pow(count?)?,
                "//" if b > 0 => a.div_euclid(b),
                "%" if b > 0 => a.rem_euclid(b),
                "<<" => a.checked_mul(2i128.checked_pow(count?)?)?,
                ">>" => a.checked_shr(count?)?,
                "&" => a & b,
                "|" => a | b,
                "^" => a ^ b,
                _ => return None,
            })
        }
        _ => {
            let (a, b) = (left.number()?, right.number()?);
            Datum::Float(match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" if b != 0.0 => a / b,
                "**" => a.powf(b),
                _ => return None,
            })
        }
    })
}
