//! The one run-time error type.

use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What kind of input an [`Error`] refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Extents that do not fit together.
    Shape,
    /// An index, range or step that its axis does not allow.
    Index,
    /// Axis names that conflict or are missing.
    Layout,
    /// Batches of different lengths.
    Batch,
    /// An integer division by zero.
    DivideByZero,
    /// An integer constant that its type cannot hold.
    Overflow,
    /// A reduction, such as `max`, that has no value for zero elements.
    Empty,
    /// A size that overflows, or memory that the allocator refuses.
    TooLarge,
    /// A failure in foreign code, which [`source`](std::error::Error::source) gives, or a foreign tensor
    /// that cannot be used.
    Extern,
    /// An element type other than the one that was asked for.
    Type,
    /// A file or stream that cannot be read or written, or whose contents are no tensor. Any failure of the system is the
    /// [`source`](std::error::Error::source).
    File,
    /// A matrix that cannot be inverted or factored: a singular one, one that is not positive definite, or one that is
    /// not finite.
    Singular,
}

/// A run-time failure. Its message gives the numbers, the failing operation and, in a batch, the sample.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    operation: Option<&'static str>,
    sample: Option<usize>,
    advice: Option<&'static str>,
    cause: Option<Cause>,
}

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            operation: None,
            sample: None,
            advice: None,
            cause: None,
        }))
    }

    pub(crate) fn caused_by(cause: Cause) -> Self {
        error!(Extern, "the extern stage failed: {cause}").with_source(cause)
    }

    pub(crate) fn with_source(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// Starts the message with where it happened.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub(crate) fn within(mut self, place: fmt::Arguments<'_>) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Names the failing operation, unless an inner one is already named. An operation of the library's has no text.
    pub(crate) fn during(mut self, operation: &'static str) -> Self {
        self.0.operation = self.0.operation.or(Some(operation).filter(|text| !text.is_empty()));
        self
    }

    /// Adds what to write instead.
    pub(crate) fn advising(mut self, advice: &'static str) -> Self {
        self.0.advice = Some(advice);
        self
    }

    pub(crate) fn in_sample(mut self, sample: usize) -> Self {
        self.0.sample.get_or_insert(sample);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(operation) = self.0.operation {
            write!(f, ", in `{operation}`")?;
        }
        if let Some(advice) = self.0.advice {
            write!(f, "; {advice}")?;
        }
        self.0.sample.map_or(Ok(()), |sample| write!(f, " (sample {sample})"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

/// Makes an [`Error`] of the named kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format_args!($($message)*))
    };
}

/// Returns an [`Error`] of the named kind unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($($error)*));
        }
    };
}

pub(crate) use {ensure, error};

/// The value, or a panic with the error's message at the caller's line.
#[inline(always)]
#[track_caller]
pub fn unwrap<T>(result: Result<T>) -> T {
    #[cold]
    #[track_caller]
    fn fail(error: Error) -> ! {
        panic!("{error}")
    }
    match result {
        Ok(value) => value,
        Err(error) => fail(error),
    }
}
