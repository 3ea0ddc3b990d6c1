//! Messages made during constant evaluation, for literals on an axis that is generic or past the table.

use super::cursor::NextAxis;

/// Text in a buffer, since a constant cannot allocate or format.
pub struct Message {
    bytes: [u8; 160],
    len: usize,
}

impl Message {
    const fn text(mut self, text: &str) -> Self {
        self.bytes.split_at_mut(self.len).1.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        self.len += text.len();
        self
    }

    const fn number(mut self, number: i128) -> Self {
        self = if number < 0 { self.text("-") } else { self };
        let size = number.unsigned_abs();
        let mut place = if size == 0 { 1 } else { 10_u128.pow(size.ilog10()) };
        while place > 0 {
            self.bytes[self.len] = b'0' + (size / place % 10) as u8;
            self.len += 1;
            place /= 10;
        }
        self
    }

    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => "out of bounds",
        }
    }
}

/// The error for a literal that `needs` more positions than the cursor's axis has. `what` names it.
pub const fn refusal<Cursor: NextAxis>(what: &str, literal: i128, needs: i128) -> Option<Message> {
    match Cursor::SIZE {
        Some(size) if needs > size as i128 => {
            let start = Message { bytes: [0; 160], len: 0 }.text(what).text(" ").number(literal);
            Some(
                start
                    .text(" is out of bounds for axis ")
                    .number(Cursor::AXIS as i128)
                    .text(" with size ")
                    .number(size as i128),
            )
        }
        _ => None,
    }
}
