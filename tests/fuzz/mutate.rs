//! Changes a dump by words and lines. A changed byte nearly always ends in a syntax error, and so
//! never reaches a pass.

use std::sync::LazyLock;

use fastrand::Rng;
use itertools::Itertools;
use nir_ir::{AluOp, IntrinsicOp};
use regex::{Match, Regex};

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[%@.]?[A-Za-z0-9_]+").unwrap());

const EDGES: [&str; 14] =
    ["0", "1", "2", "3", "4", "5", "8", "16", "31", "32", "64", "255", "65536", "4294967295"];

pub fn mutated(text: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..4) {
        let change = if rng.usize(..4) == 0 { change_lines } else { change_word };
        text = change(&text, &mut rng).unwrap_or(text);
    }
    text
}

fn change_lines(text: &str, rng: &mut Rng) -> Option<String> {
    let mut lines = text.split_inclusive('\n').collect_vec();
    let [from, to] = [rng.choice(0..lines.len())?, rng.choice(0..lines.len())?];
    match rng.usize(..4) {
        0 => _ = lines.remove(from),
        1 => lines.insert(to, lines[from]),
        2 => lines.insert(to, rng.choice(["break\n", "continue\n", "halt\n", "@demote\n"])?),
        _ => lines.swap(from, to),
    }
    Some(lines.concat())
}

fn change_word(text: &str, rng: &mut Rng) -> Option<String> {
    let words = WORD.find_iter(text).collect_vec();
    let word = *rng.choice(&words)?;
    let new = if rng.bool() { from_tables(word.as_str(), rng) } else { None };
    let new = new.or_else(|| Some(rng.choice(peers(word, &words))?.to_owned()))?;
    // Changing all of its places keeps sizes and names consistent.
    let is_everywhere = rng.usize(..8) == 0;
    let changed = WORD.replace_all(text, |found: &regex::Captures| {
        let found = found.get_match();
        let is_hit = found == word || is_everywhere && found.as_str() == word.as_str();
        if is_hit { new.clone() } else { found.as_str().to_owned() }
    });
    Some(changed.into_owned())
}

/// A number at some limit, or an opcode with as many sources.
fn from_tables(word: &str, rng: &mut Rng) -> Option<String> {
    if word.parse::<u64>().is_ok() {
        return rng.choice(EDGES).map(String::from);
    }
    if let Some(digits) = word.strip_prefix("0x") {
        let bits = 1_u64 << rng.usize(..(4 * digits.len()).clamp(1, 64));
        return Some(format!("0x{:01$x}", bits - rng.u64(..2), digits.len()));
    }
    if let Some(old) = word.strip_prefix('@').and_then(IntrinsicOp::from_name) {
        let shape = |op: IntrinsicOp| (op.info().srcs.len(), op.info().result.is_some());
        let alike = IntrinsicOp::ALL.iter().filter(|&&op| shape(op) == shape(old)).collect_vec();
        return Some(format!("@{}", rng.choice(alike)?));
    }
    let count = AluOp::from_name(word)?.info().srcs.len();
    let alike = AluOp::ALL.iter().filter(|op| op.info().srcs.len() == count).collect_vec();
    Some(rng.choice(alike)?.to_string())
}

/// The other words of the text that start as `word` does: values for a value, and so on.
fn peers<'a>(word: Match, words: &[Match<'a>]) -> Vec<&'a str> {
    let class = |word: &str| match word.as_bytes()[0] {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' => b'a',
        b'A'..=b'Z' => b'A',
        sigil => sigil,
    };
    let others = words.iter().map(Match::as_str).filter(|&other| other != word.as_str());
    others.filter(|other| class(other) == class(word.as_str())).collect()
}
