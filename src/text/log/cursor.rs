//! A position in a line, for looking at its next few tokens.

/// Each method that returns an `Option` moves on only if it returns `Some`.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    // Lines are too short to repay setting up a substring search.
    let part = part.as_bytes();
    memchr::memchr_iter(part[0], text).any(|start| text[start..].starts_with(part))
}

impl<'a> Cursor<'a> {
    pub(super) fn peek(self) -> Option<u8> {
        self.0.first().copied()
    }

    pub(super) fn is_at(self, text: &str) -> bool {
        self.0.starts_with(text.as_bytes())
    }

    pub(super) fn is_done(self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn eat(&mut self, text: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(text.as_bytes())?;
        Some(())
    }

    /// One or more bytes of a class.
    pub(super) fn run(&mut self, belongs: impl Fn(u8) -> bool) -> Option<&'a [u8]> {
        let length = self.0.iter().take_while(|&&byte| belongs(byte)).count();
        let (run, rest) = self.0.split_at(length);
        self.0 = rest;
        (length > 0).then_some(run)
    }

    pub(super) fn word(&mut self) -> Option<&'a [u8]> {
        self.run(is_word_byte)
    }

    #[inline]
    pub(super) fn number(&mut self) -> Option<u32> {
        let mut number = None::<u32>;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
            number =
                Some(number.unwrap_or(0).wrapping_mul(10).wrapping_add(u32::from(digit - b'0')));
            self.0 = rest;
        }
        number
    }

    pub(super) fn space(&mut self) -> Option<()> {
        self.run(|byte| byte == b' ' || byte == b'\t').map(drop)
    }

    /// Passes over any spaces.
    pub(super) fn skip(&mut self) -> &mut Self {
        self.space();
        self
    }

    /// Runs `step`, and stays in place if it fails.
    pub(super) fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let result = step(&mut ahead)?;
        *self = ahead;
        Some(result)
    }
}
