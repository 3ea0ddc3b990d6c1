//! What the tests of the routines share: seeded numbers, and memory with inaccessible neighbours.

/// The SplitMix64 generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }
}

/// Equal stretches of memory. On Linux each lies between two pages that fault when touched.
pub struct Fenced {
    first: *mut u8,
    len: usize,
    #[cfg(target_os = "linux")]
    count: usize,
    #[cfg(not(target_os = "linux"))]
    _owner: Vec<u64>,
}

/// A multiple of every page size in use.
const FENCE: usize = 1 << 16;

impl Fenced {
    /// Makes `count` zeroed stretches of at least `len` bytes.
    #[cfg(target_os = "linux")]
    pub fn new(count: usize, len: usize) -> Self {
        let len = len.next_multiple_of(FENCE);
        let (total, flags) = (count * (len + FENCE) + FENCE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: this makes a new mapping, and opens only parts of it.
        unsafe {
            let mapping = libc::mmap(std::ptr::null_mut(), total, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let first = mapping.cast::<u8>().add(FENCE);
            for stretch in 0..count {
                let start = first.add(stretch * (len + FENCE)).cast();
                assert_eq!(libc::mprotect(start, len, libc::PROT_READ | libc::PROT_WRITE), 0);
            }
            Self { first, len, count }
        }
    }

    /// Makes `count` zeroed stretches of at least `len` bytes.
    #[cfg(not(target_os = "linux"))]
    pub fn new(count: usize, len: usize) -> Self {
        let len = len.next_multiple_of(FENCE);
        let mut owner = vec![0; count * (len + FENCE) / 8];
        Self { first: owner.as_mut_ptr().cast(), len, _owner: owner }
    }

    /// The bytes from the start of one stretch to the start of the next.
    pub fn pitch(&self) -> usize {
        self.len + FENCE
    }

    /// The start of `bytes` bytes that touch the fence after the first stretch, or else the one before it.
    pub fn place(&self, bytes: usize, at_end: bool) -> *mut u8 {
        assert!(bytes <= self.len);
        self.first.wrapping_add(if at_end { self.len - bytes } else { 0 })
    }

    /// The first stretch.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the stretch is initialised and writable, and `self` owns it.
        unsafe { std::slice::from_raw_parts_mut(self.first, self.len) }
    }
}

#[cfg(target_os = "linux")]
impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { libc::munmap(self.first.sub(FENCE).cast(), self.count * self.pitch() + FENCE) };
    }
}
