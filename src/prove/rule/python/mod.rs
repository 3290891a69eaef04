//! Finding the rules of a Python file without running it.
//!
//! A rule is a tuple in a list, or the argument of `append`, that starts with an expression. Its
//! parts may be literals, arithmetic on them, and names whose value is certain at that place. A
//! name that a loop, a branch or a function binds has none outside the statements that follow there.

mod datum;
mod syntax;

use nir_ir::diagnostic::Span;
use tree_sitter::{Node, Parser, Tree};

use self::datum::{Datum, MOST_DEPTH, Scope, children};
use super::Rule;

/// A rule at its place in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    pub span: Span,
    pub rule: Result<Rule, Unread>,
    /// Whether `TestStatus.XFAIL` says that it is known to fail.
    pub is_marked: bool,
}

/// Why there is no rule to prove.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    #[error(
        "code builds this rule, which `prove` runs only in the checkout that `mesa.source` names"
    )]
    Computed,
    #[error("{0}")]
    Malformed(String),
}

/// The rules of a file, in order. It has none unless one starts with a known opcode.
pub fn rules(text: &str) -> Vec<Written> {
    let mut reader = Reader::new(text);
    reader.visit(parse(text).root_node(), 0);
    if reader.saw_opcode { reader.found } else { Vec::new() }
}

/// One rule, in which the letters `a` to `e` need no quotes. It may lack its outer brackets.
pub fn rule(text: &str) -> Written {
    let bracketed = format!("({}\n)", text.trim().trim_end_matches(','));
    let (tree, mut reader) = (parse(&bracketed), Reader::new(&bracketed));
    for name in ["a", "b", "c", "d", "e"] {
        reader.scope.bind(name, Datum::Text(name.into()));
    }
    let mut node = tree.root_node();
    while let (&[only], false) = (&children(node)[..], node.kind() == "tuple") {
        node = only;
    }
    let written = reader.written(node).filter(|it| it.rule != Err(Unread::Computed));
    let form = "expected `(search, replace)` of literals, such as `(('iadd', a, 0), a)`";
    let malformed =
        Written { span: 0..0, rule: Err(Unread::Malformed(form.into())), is_marked: false };
    Written { span: 0..text.len(), ..written.unwrap_or(malformed) }
}

fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_python::LANGUAGE.into())
        .expect("the grammar fits the library");
    // Python ends a line at a lone CR too, and skips a byte order mark.
    let text = text.replace("\r\n", " \n").replace('\r', "\n").replace('\u{feff}', "#\n\n");
    parser.parse(text, None).expect("parsing has no time limit")
}

struct Reader<'a> {
    scope: Scope<'a>,
    found: Vec<Written>,
    saw_opcode: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { scope: Scope::new(text), found: Vec::new(), saw_opcode: false }
    }

    fn visit(&mut self, node: Node, depth: usize) {
        if depth > MOST_DEPTH {
            return;
        }
        let field = |name| node.child_by_field_name(name);
        let holds_rules = match node.kind() {
            "list" | "list_comprehension" | "generator_expression" | "ERROR" => true,
            "argument_list" => self.is_appended(node),
            _ => false,
        };
        let binds_its_own = matches!(
            node.kind(),
            "for_statement"
                | "while_statement"
                | "function_definition"
                | "lambda"
                | "list_comprehension"
                | "generator_expression"
        );
        let outside = binds_its_own.then(|| self.scope.clone());
        if binds_its_own {
            self.forget_bound_in(node);
        }
        // What a loop goes through is its data, whatever it looks like.
        let data = field("right").filter(|_| node.kind().starts_with("for_"));
        for child in children(node).into_iter().filter(|&child| Some(child) != data) {
            match holds_rules.then(|| self.written(child)).flatten() {
                Some(written) => self.found.push(written),
                None => self.visit(child, depth + 1),
            }
        }
        match (node.kind(), field("left"), field("right"), outside) {
            ("assignment", Some(name), Some(value), _) if name.kind() == "identifier" => {
                self.scope.bind(self.scope.text(name), self.scope.value(value));
            }
            ("assignment" | "augmented_assignment" | "for_statement" | "while_statement", ..) => {
                self.forget_bound_in(node);
            }
            ("block", ..) => self.forget_bound_in(node),
            (.., Some(outside)) => self.scope = outside,
            _ => {}
        }
    }

    fn is_appended(&self, arguments: Node) -> bool {
        let function = arguments.prev_named_sibling();
        let method = function.and_then(|it| it.child_by_field_name("attribute"));
        method.is_some_and(|name| self.scope.text(name) == "append")
    }

    fn forget_bound_in(&mut self, root: Node) {
        let mut pending = vec![(root, false)];
        while let Some((node, is_target)) = pending.pop() {
            // A comprehension's variable does not outlive it.
            if node.kind() == "for_in_clause" && node.parent() != Some(root) {
                continue;
            }
            if is_target && node.kind() == "identifier" {
                self.scope.bind(self.scope.text(node), Datum::Unknown);
            }
            let target = match node.kind() {
                "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause" => "left",
                "named_expression" => "name",
                "as_pattern" => "alias",
                _ => "parameters",
            };
            let target = node.child_by_field_name(target);
            pending
                .extend(children(node).into_iter().map(|it| (it, is_target || Some(it) == target)));
        }
    }

    fn written(&mut self, node: Node) -> Option<Written> {
        let parts = children(node);
        if node.kind() != "tuple" || !(2..=4).contains(&parts.len()) {
            return None;
        }
        let [search, replace] = [parts[0], parts[1]].map(|part| self.scope.value(part));
        let Datum::Tuple(items, _) = &search else { return None };
        match &items[..] {
            [Datum::Text(name), _, ..] => self.saw_opcode |= syntax::is_opcode(name),
            [Datum::Unknown, _, ..] => {}
            _ => return None,
        }
        let condition = parts.get(2).map(|&part| self.scope.value(part));
        let rule = match &condition {
            _ if node.has_error() => Err(Unread::Malformed("this is not valid Python".into())),
            _ if !(search.is_known() && replace.is_known()) => Err(Unread::Computed),
            Some(Datum::Text(text)) => {
                syntax::rule(&search, &replace, Some(text)).map_err(Unread::Malformed)
            }
            Some(_) => Err(Unread::Computed),
            None => syntax::rule(&search, &replace, None).map_err(Unread::Malformed),
        };
        let is_marked = parts.get(3).is_some_and(|&it| self.scope.text(it) == "TestStatus.XFAIL");
        Some(Written { span: node.byte_range(), rule, is_marked })
    }
}
