//! From Python's values to a rule.

use itertools::Itertools;
use nir_ir::diagnostic::{closest, counted};
use nir_ir::{AluOp, FloatControls};

use super::datum::Datum;
use crate::rule::{Expr, Kind, Opcode, Operation, Rule, Variable};

const CONVERSIONS: [&str; 11] =
    ["i2f", "u2f", "f2f", "f2u", "f2i", "u2u", "i2i", "b2f", "b2i", "i2b", "f2b"];

/// The words in an opcode's brackets that are no functions, with the controls that they exclude.
const MARKS: [(&str, FloatControls); 5] = [
    ("nsz", FloatControls::PRESERVE_SIGNED_ZERO),
    ("nnan", FloatControls::PRESERVE_NAN),
    ("ninf", FloatControls::PRESERVE_INF),
    ("contract", FloatControls::NO_CONTRACT),
    ("many-comm-expr", FloatControls::empty()),
];

/// Likewise those that give a replacement controls.
const PRESERVING: [(&str, FloatControls); 3] = [
    ("preserve_sz", FloatControls::PRESERVE_SIGNED_ZERO),
    ("preserve_nan_inf", FloatControls::PRESERVE_NAN.union(FloatControls::PRESERVE_INF)),
    ("preserve_nan_inf_sz", FloatControls::PRESERVE_ALL),
];

/// `[prefix]name[@size][(conditions)][.swizzle]`
struct Word<'a> {
    prefix: &'a str,
    name: &'a str,
    size: Option<&'a str>,
    conditions: Vec<&'a str>,
    swizzle: Vec<u8>,
}

impl<'a> Word<'a> {
    fn parse(text: &'a str, prefixes: &[char]) -> Option<Self> {
        let (rest, letters) = text.rsplit_once('.').unwrap_or((text, ""));
        let (rest, conditions) = match rest.split_once('(') {
            Some((rest, list)) => {
                (rest, list.strip_suffix(')')?.split(',').map(str::trim).collect())
            }
            None => (rest, Vec::new()),
        };
        let (rest, size) =
            rest.split_once('@').map_or((rest, None), |(rest, size)| (rest, Some(size)));
        let name = rest.strip_prefix(prefixes).unwrap_or(rest);
        let component = |letter| "xyzw".find(letter).or("abcdefghijklmnop".find(letter));
        let swizzle =
            letters.chars().map(|it: char| Some(component(it)? as u8)).collect::<Option<_>>()?;
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let prefix = &rest[..rest.len() - name.len()];
        is_name.then_some(Self { prefix, name, size, conditions, swizzle })
    }

    fn bit_size(&self) -> Result<Option<u8>, String> {
        let size =
            |text: &str| text.parse().ok().filter(|size| matches!(size, 1 | 8 | 16 | 32 | 64));
        self.size.map(|text| size(text).ok_or(format!("`@{text}` is no bit size"))).transpose()
    }
}

fn opcode(name: &str) -> Option<Opcode> {
    let conversion = CONVERSIONS.into_iter().find(|&stem| stem == name);
    conversion.map(Opcode::Conversion).or(AluOp::from_name(name).map(Opcode::Fixed))
}

/// Whether the first element of a tuple names an opcode.
pub(super) fn is_opcode(text: &str) -> bool {
    Word::parse(text, &['~', '!']).is_some_and(|word| opcode(word.name).is_some())
}

pub(super) fn rule(
    search: &Datum,
    replace: &Datum,
    condition: Option<&str>,
) -> Result<Rule, String> {
    let condition = condition.filter(|&text| text != "true").map(str::to_owned);
    let search = expr(search, FloatControls::empty())?;
    Ok(Rule { search, replace: expr(replace, FloatControls::empty())?, condition, guard: None })
}

/// `inherited` is the inexactness of the operation above, which holds for all below it.
fn expr(datum: &Datum, inherited: FloatControls) -> Result<Expr, String> {
    let (kind, bit_size) = match datum {
        Datum::Tuple(items, _) => match &items[..] {
            [Datum::Text(name), srcs @ ..] => return operation(name, srcs, inherited),
            _ => return Err("an expression starts with its opcode".into()),
        },
        Datum::Text(text) => return variable(text),
        &Datum::Bool(value) => (Kind::Int(-i64::from(value)), Some(1)),
        &Datum::Int(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => {
            (Kind::Int(value as i64), None)
        }
        Datum::Int(value) => return Err(format!("{value} does not fit in 64 bits")),
        Datum::Float(value) => (Kind::Float(value.to_bits()), None),
        Datum::Unknown => return Err("it holds a value that is no expression".into()),
    };
    Ok(Expr { kind, bit_size })
}

fn operation(text: &str, srcs: &[Datum], inherited: FloatControls) -> Result<Expr, String> {
    let word = Word::parse(text, &['~', '!']).filter(|word| word.swizzle.len() < 2);
    let word =
        word.ok_or(format!("`{text}` is not of the form `[~]opcode[@size][(condition)]`"))?;
    let opcode = opcode(word.name).ok_or_else(|| {
        let near = closest(word.name, AluOp::ALL.iter().map(|op| op.name()));
        let advice = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        format!("the opcode `{}` is not known{advice}", word.name)
    })?;
    let wanted = if let Opcode::Fixed(op) = opcode { op.info().srcs.len() } else { 1 };
    if srcs.len() != wanted {
        let wanted = counted(wanted, "source");
        return Err(format!("`{}` takes {wanted}, not {}", word.name, srcs.len()));
    }
    let mark = |name: &str| MARKS.iter().find(|mark| mark.0 == name).map(|mark| mark.1);
    let mut excluded = inherited | word.conditions.iter().filter_map(|name| mark(name)).collect();
    if word.prefix == "~" {
        excluded |= FloatControls::EXACT;
    }
    let kept = |name: &str| PRESERVING.iter().find(|mark| mark.0 == name).map(|mark| mark.1);
    let mut imposed: FloatControls = word.conditions.iter().filter_map(|name| kept(name)).collect();
    if word.prefix == "!" {
        imposed |= FloatControls::EXACT;
    }
    let conditions = word.conditions.iter().filter(|name| mark(name).or(kept(name)).is_none());
    let operation = Operation {
        opcode,
        srcs: srcs.iter().map(|src| expr(src, excluded & FloatControls::EXACT)).try_collect()?,
        excluded,
        imposed,
        conditions: conditions.map(ToString::to_string).collect(),
        component: word.swizzle.first().copied(),
    };
    Ok(Expr { kind: Kind::Op(operation), bit_size: word.bit_size()? })
}

fn variable(text: &str) -> Result<Expr, String> {
    let word =
        Word::parse(text, &['#']).filter(|it| it.name.chars().all(|c| c.is_ascii_alphabetic()));
    let mut word =
        word.ok_or(format!("`{text}` is not of the form `[#]name[@size][(condition)][.swizzle]`"))?;
    let mut conditions = word.conditions.iter().map(ToString::to_string).collect_vec();
    // Older releases could ask for the type of the instruction that makes the value.
    if let Some(typed) = word.size {
        let size = typed.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        if let ty @ ("bool" | "float" | "int" | "uint") = &typed[..typed.len() - size.len()] {
            conditions.push(format!("@{ty}"));
            word.size = Some(size).filter(|size| !size.is_empty());
        }
    }
    let (name, is_constant, bit_size) =
        (word.name.to_owned(), word.prefix == "#", word.bit_size()?);
    let variable = Variable { name, is_constant, conditions, swizzle: word.swizzle };
    Ok(Expr { kind: Kind::Variable(variable), bit_size })
}
