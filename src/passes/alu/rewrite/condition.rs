//! The C expression that enables one of Mesa's rules.
//!
//! Every compiler option is zero unless the user has set it. What else the dump does not say is
//! unknown, and so is all that depends on it.

use std::iter::Peekable;

use itertools::Itertools;
use nir_ir::{FloatModes, Shader, Stage};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] = [&["||"], &["&&"], &["|"], &["&"], &["==", "!="]];

/// Deeper brackets are not read.
const MOST_DEPTH: usize = 64;

type Number = Option<u64>;

/// `None` if it is not known, or not understood.
pub(super) fn holds(
    condition: &str,
    shader: &Shader,
    is_set: &dyn Fn(&str) -> bool,
) -> Option<bool> {
    let kind = |(at, c): &(usize, char)| match c {
        '(' | ')' | ',' => Some(*at),
        '!' if !condition[*at..].starts_with("!=") => Some(*at),
        '!' | '=' | '&' | '|' => Some(usize::MAX),
        _ if c.is_whitespace() => None,
        _ => Some(usize::MAX - 1),
    };
    let runs = condition.char_indices().chunk_by(kind);
    let words =
        runs.into_iter().filter(|run| run.0.is_some()).map(|run| run.1.map(|own| own.1).collect());
    let words: Vec<String> = words.collect();
    let mut reader = Reader { words: words.iter().map(String::as_str).peekable(), shader, is_set };
    let value = reader.binary(0, 0)?;
    value.filter(|_| reader.words.next().is_none()).map(|value| value != 0)
}

struct Reader<'a, Words: Iterator> {
    words: Peekable<Words>,
    shader: &'a Shader,
    is_set: &'a dyn Fn(&str) -> bool,
}

impl<'a, Words: Iterator<Item = &'a str>> Reader<'_, Words> {
    fn binary(&mut self, level: usize, depth: usize) -> Option<Number> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(operator) = self.words.next_if(|word| operators.contains(word)) {
            left = match (operator, left, self.binary(level + 1, depth)?) {
                ("&&" | "&", Some(0), _) | ("&&" | "&", _, Some(0)) => Some(0),
                ("||", Some(1..), _) | ("||", _, Some(1..)) => Some(1),
                (_, Some(a), Some(b)) => Some(match operator {
                    "||" | "|" => a | b,
                    "&&" => 1,
                    "&" => a & b,
                    _ => u64::from((a == b) == (operator == "==")),
                }),
                _ => None,
            };
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<Number> {
        let depth = Some(depth + 1).filter(|&depth| depth < MOST_DEPTH)?;
        Some(match self.words.next()? {
            "!" => self.unary(depth)?.map(|value| u64::from(value == 0)),
            "(" => {
                let value = self.binary(0, depth)?;
                self.words.next_if_eq(&")").and(Some(value))?
            }
            function if self.words.next_if_eq(&"(").is_some() => {
                let last = self.words.by_ref().take_while(|&word| word != ")").last()?;
                last.parse().ok().and_then(|bit_size| self.float_mode(function, bit_size))
            }
            name => self.value(name),
        })
    }

    fn value(&self, name: &str) -> Number {
        match name {
            "true" => Some(1),
            "false" => Some(0),
            "info->stage" => self.shader.stage.map(|stage| stage as u64),
            _ if name.starts_with("MESA_SHADER_") => {
                Stage::from_name(name).map(|stage| stage as u64)
            }
            _ => name
                .strip_prefix("options->")
                .map(|option| (self.is_set)(option).into())
                .or(name.parse().ok()),
        }
    }

    fn float_mode(&self, function: &str, bit_size: u8) -> Number {
        let answers = FloatModes::possible(self.shader).into_iter().map(|modes| match function {
            "nir_is_denorm_flush_to_zero" => Some(modes.at(bit_size).flushes_denorms),
            "nir_is_rounding_mode_rtz" => Some(modes.at(bit_size).rounds_toward_zero),
            _ => None,
        });
        answers.into_iter().all_equal_value().ok()?.map(u64::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_known_decides_nothing() {
        let shader = Shader::new(Some(Stage::Vertex));
        for (condition, expected) in [
            ("options->on && !options->off", Some(true)),
            ("!(options->off||(options->mask & some_bit) != 0)", Some(true)),
            ("info->stage != MESA_SHADER_VERTEX", Some(false)),
            ("!nir_is_rounding_mode_rtz(info->mode, 32)", Some(true)),
            ("options->off && mystery(1)", Some(false)),
            ("options->on && mystery(1)", None),
            ("options->count > 2", None),
            ("(options->on", None),
        ] {
            assert_eq!(holds(condition, &shader, &|name| name == "on"), expected, "{condition}");
        }
    }
}
