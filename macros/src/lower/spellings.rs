//! Names from NumPy, the Python array API standard, PyTorch and ndarray that are not ours.
//!
//! `tests/numpy` runs each spelling against NumPy, and looks for each name in the migration guide.

/// Some names, and what to write. In that `x` is a matrix, `a` and `b` are vectors, and `i` and `j` hold integers.
#[rustfmt::skip]
pub const SPELLINGS: &[(&str, &str)] = &[
    ("add", "a + b"), ("subtract", "a - b"), ("multiply", "a * b"), ("divide true_divide", "a / b"),
    ("negative", "-x"), ("positive", "+x"), ("reciprocal", "1 / x"), ("square", "x ** 2"),
    ("power powi powf", "pow(a, b)"), ("absolute", "abs(x)"), ("signum", "sign(x)"), ("rint", "round_even(x)"),
    ("mod remainder", "floor_mod(a, b)"), ("fmod", "a % b"), ("floor_divide", "floor_div(a, b)"),
    ("maximum", "max(a, b)"), ("minimum", "min(a, b)"), ("clip", "clamp(x, low, high)"),
    ("fmax", "nanmax(stack([a, b]), axis = 0)"), ("fmin", "nanmin(stack([a, b]), axis = 0)"),
    ("equal", "a == b"), ("not_equal", "a != b"), ("less", "a < b"), ("less_equal", "a <= b"),
    ("greater", "a > b"), ("greater_equal", "a >= b"),
    ("bitwise_and", "i & j"), ("bitwise_or", "i | j"), ("bitwise_xor", "i ^ j"), ("bitwise_invert invert", "!i"),
    ("bitwise_left_shift left_shift", "i << j"), ("bitwise_right_shift right_shift", "i >> j"),
    ("not logical_not", "!p"), ("logical_and", "p && q"), ("logical_or", "p || q"), ("logical_xor", "p != q"),
    ("isnan", "is_nan(x)"), ("isinf", "is_inf(x)"), ("isfinite", "is_finite(x)"), ("signbit", "copysign(1, x) < 0"),
    ("isclose", "is_close(a, b)"), ("allclose", "all(is_close(a, b))"), ("array_equal", "all(a == b)"),
    ("nan_to_num", "where(is_nan(x), 0, clamp(x, T::MIN, T::MAX))"),
    ("deg2rad radians", "x * (std::f64::consts::PI / 180)"), ("rad2deg degrees", "x * (180 / std::f64::consts::PI)"),
    ("expit", "sigmoid(x)"), ("astype cast to float int", "x as f32"), ("mapv apply vectorize", "map(f, x)"),

    ("amax", "max(x)"), ("amin", "min(x)"), ("ptp", "max(x) - min(x)"), ("count_nonzero", "sum(x != 0)"),
    ("sum_axis add.reduce", "sum(x, axis = 0)"), ("mean_axis", "mean(x, axis = 0)"), ("average", "sum(a * b) / sum(b)"),
    ("cumulative_sum add.accumulate", "cumsum(x, axis = 0)"), ("cumulative_prod multiply.accumulate", "cumprod(x, axis = 0)"),
    ("percentile", "quantile(x, percent / 100)"), ("vector_norm linalg.norm", "norm(x)"), ("matrix_norm", "norm(x, axis = [-2, -1])"),
    ("nanvar", "nanmean((x - nanmean(x)) ** 2)"), ("nanstd", "sqrt(nanmean((x - nanmean(x)) ** 2))"),
    ("cov", "let d = x - mean(x, axis = 1, keepdims = true); d @ d.T / (shape(x)[1] - 1)"),
    ("corrcoef", "let d = x - mean(x, axis = 1, keepdims = true); let e = d / norm(d, axis = 1, keepdims = true); e @ e.T"),
    ("trapezoid trapz", "sum(a[1:] + a[:-1]) / 2"),
    ("convolve", "windows(pad(a, [shape(w)[0] - 1, shape(w)[0] - 1]), shape(w)[0]) @ w[::-1]"),
    ("correlate", "windows(a, shape(w)[0]) @ w"),

    ("dot mm inner", "a @ b"), ("vecdot", "sum(x * y, axis = -1)"), ("tensordot", "einsum(\"ij,ij\", x, y)"),
    ("add.outer", "a[:, None] + b"), ("subtract.outer", "a[:, None] - b"), ("multiply.outer", "outer(a, b)"),
    ("maximum.outer", "max(a[:, None], b)"), ("minimum.outer", "min(a[:, None], b)"),
    ("diag", "diagonal(x)"), ("identity", "eye::<f32>(n)"), ("fill_diagonal", "diagonal(x) = value"),

    ("len", "shape(x)[0]"), ("size numel", "prod(shape(x))"),
    ("t T transpose", "x.T"), ("matrix_transpose swapaxes", "x.mT"), ("permute_dims permuted_axes moveaxis", "permute(x, [1, 0])"),
    ("fliplr", "flip(x, axis = 1)"), ("flipud", "flip(x, axis = 0)"), ("rot90", "flip(x, axis = 1).T"),
    ("flatten ravel", "reshape(x, [-1])"), ("expand_dims insert_axis", "unsqueeze(x, 0)"),
    ("concatenate cat append vstack", "concat([x, y], axis = 0)"), ("hstack", "concat([x, y], axis = -1)"),
    ("column_stack", "stack([a, b], axis = 1)"), ("unstack", "(x[0], x[1])"), ("split array_split chunk", "(a[:n], a[n:])"),
    ("meshgrid", "(a[None], b[:, None])"), ("broadcast_arrays", "broadcast_to(a, [shape(x)[0], shape(x)[1]])"),
    ("repeat_interleave", "repeat(x, n, axis = 0)"), ("sliding_window_view unfold", "windows(x, n, axis = 1)"),
    ("array asarray", "[1i64, 2, 3]"), ("empty", "zeros::<f32>([n, 3])"),
    ("zeros_like empty_like", "zeros::<f32>([shape(x)[0], shape(x)[1]])"), ("ones_like", "ones::<f32>([shape(x)[0], shape(x)[1]])"),
    ("full_like", "full([shape(x)[0], shape(x)[1]], value)"), ("fill assign", "x[:] = value"),

    ("take select", "a[i]"), ("gather take_along_dim", "take_along_axis(a, i, axis = 0)"), ("slice", "x[1:n]"),
    ("flatnonzero", "nonzero(reshape(x, [-1]) != 0)"), ("compress extract masked_select", "a[p]"),
    ("argpartition", "let (_, ids) = topk(a, n, largest = false); ids"), ("digitize bucketize", "searchsorted(edges, x, right = true)"),
    ("unique_values", "unique(x)"), ("unique_inverse", "let e = unique(x); (e, searchsorted(e, x))"),
    ("unique_counts", "let e = unique(x); (e, bincount(searchsorted(e, x), shape(e)[0]))"),
    ("in1d", "isin(a, b)"), ("intersect1d", "unique(a[isin(a, b)])"), ("union1d", "unique(concat([a, b]))"),

    ("rand random uniform", "random_uniform::<f32>(seed, [n, 3])"),
    ("randn normal standard_normal", "random_normal::<f32>(seed, [n, 3])"),
    ("randint integers", "(random_uniform::<f64>(seed, [n]) * high) as i64"),
    ("permutation randperm shuffle", "argsort(random_uniform::<f64>(seed, [n]))"),
];

/// The names that have no counterpart.
pub const MISSING: &[&str] = &[
    "nextafter can_cast isdtype result_type unique_all nanmedian partition lexsort kron",
    "fftn ifftn rfftn irfftn hfft ihfft fftfreq rfftfreq fftshift ifftshift",
    "pinv slogdet svdvals eig eigvalsh matrix_power matrix_rank",
];
