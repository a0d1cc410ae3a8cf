/* The start of every build's C file. The functions have no branches or calls, so loops over them vectorise, and they
   treat NaN and infinity as torch does. No system header is needed. */

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define EXPORT __attribute__((visibility("default")))

typedef long long int64;
typedef unsigned short bfloat16;

/* An address, and the strides of the three axes. */
typedef struct { float *at; int64 batch, row, column; } matrix;
typedef void product_kernel(int64, int64, int64, int64, matrix, matrix, matrix, matrix, int, int);

/* NaN on either side gives NaN. */
#define MAX(a, b) (((a) > (b)) | ((a) != (a)) ? (a) : (b))
#define MIN(a, b) (((a) < (b)) | ((a) != (a)) ? (a) : (b))

#if defined(__FMA__) || defined(__aarch64__)
#define FMA __builtin_fmaf
#else
#define FMA(a, b, c) ((a) * (b) + (c))
#endif

INLINE unsigned to_bits(float x) { return (union { float number; unsigned bits; }){.number = x}.bits; }
INLINE float from_bits(unsigned x) { return (union { float number; unsigned bits; }){.bits = x}.number; }

INLINE float from_bfloat16(bfloat16 x) { return from_bits((unsigned)x << 16); }

/* To the nearest, with ties to even. */
INLINE bfloat16 to_bfloat16(float x) {
  unsigned bits = to_bits(x);
  return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* NaN passes through, as every comparison with it is false. */
INLINE float clamped(float x, float low, float high) {
  x = low > x ? low : x;
  return high < x ? high : x;
}

/* Exact at both ends. */
INLINE float lerp(float start, float end, float weight) {
  int is_near_start = __builtin_fabsf(weight) < 0.5f;
  return FMA(is_near_start ? weight : weight - 1, end - start, is_near_start ? start : end);
}

INLINE float power_of_2(int n) { return from_bits((unsigned)(n + 127) << 23); }

/* exp(x) = 2^n (1 + rest), for the whole n nearest to x / log 2. */
typedef struct { int n; float rest; } split_exponential;

INLINE split_exponential split(float x) {
  /* Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits. */
  float shifted = FMA(x, 1.44269504f, 12582912.0f), n = shifted - 12582912.0f;
  /* log 2 is in two parts, of which the first multiplies exactly. */
  float r = FMA(n, 2.12194440e-4f, FMA(n, -0.693359375f, x));
  float series = FMA(r, FMA(r, FMA(r, FMA(r, FMA(r, 1.0f / 5040, 1.0f / 720), 1.0f / 120), 1.0f / 24), 1.0f / 6), 0.5f);
  return (split_exponential){(int)(to_bits(shifted) - to_bits(12582912.0f)), FMA(r * r, series, r)};
}

INLINE float exponential(float x) {
  /* Masked logits are common, and reaching zero by underflow is slow on some processors. */
  int vanishes = x < -104;
  split_exponential e = split(vanishes ? 0 : x > 89 ? 89 : x);
  /* In two factors, so that the result can overflow, or become denormal. */
  float result = (1 + e.rest) * power_of_2(e.n >> 1) * power_of_2(e.n - (e.n >> 1));
  return vanishes ? 0 : result;
}

INLINE float exponential_minus_1(float x) {
  split_exponential e = split(clamped(x, -20, 89));
  float half = power_of_2(e.n - 1);
  float result = 2 * FMA(e.rest, half, half - 0.5f);
  return __builtin_fabsf(x) < 1e-30f ? x : result;
}

INLINE float hyperbolic_tangent(float x) {
  split_exponential e = split(clamped(2 * x, -20, 20));
  float scale = power_of_2(e.n), minus_1 = FMA(e.rest, scale, scale - 1);
  return minus_1 / (minus_1 + 2);
}

INLINE float sigmoid(float x) { return 1 / (1 + exponential(-x)); }

/* x = 2^n m with m within a factor of sqrt 2 of 1, and log m = 2 atanh((m - 1) / (m + 1)). */
INLINE float logarithm(float x) {
  int is_denormal = x < 1.17549435e-38f;
  unsigned bits = to_bits(is_denormal ? x * 8388608.0f : x);
  int n = (int)(bits - to_bits(0.70710678f)) >> 23;
  float m = from_bits(bits - ((unsigned)n << 23)), z = (m - 1) / (m + 1), s = z * z;
  float series = FMA(s, FMA(s, FMA(s, 2.0f / 9, 2.0f / 7), 2.0f / 5), 2.0f / 3);
  float result = FMA((float)(n - (is_denormal ? 23 : 0)), 0.693147181f, FMA(z * s, series, 2 * z));
  result = x < __builtin_inff() ? result : x;
  result = x == 0 ? -__builtin_inff() : result;
  return x < 0 ? __builtin_nanf("") : result;
}

/* The last factor makes up for the rounding of 1 + x. */
INLINE float logarithm_of_1_plus(float x) {
  float sum = 1 + x, result = logarithm(sum) * (x / (sum - 1));
  return (sum == 1) | (x == __builtin_inff()) ? x : result;
}

INLINE float elu_slope(float x, float alpha, float input_scale) {
  float below = alpha * input_scale * exponential(x * input_scale);
  return x <= 0 ? below : 1;
}

INLINE float normal_density(float x) { return 0.398942280f * exponential(-0.5f * x * x); }

/* Abramowitz and Stegun, 26.2.17. */
INLINE float normal_cdf(float x) {
  float t = 1 / FMA(0.2316419f, __builtin_fabsf(x), 1);
  float series = FMA(t, FMA(t, FMA(t, FMA(t, 1.330274429f, -1.821255978f), 1.781477937f), -0.356563782f), 0.319381530f);
  float tail = normal_density(x) * t * series;
  return x < 0 ? tail : 1 - tail;
}

/* The polynomials of Giles (2010), "Approximating the erfinv function". */
INLINE float inverse_erf(float x) {
  float w = -logarithm((1 - x) * (1 + x)), a = w - 2.5f, b = __builtin_sqrtf(w) - 3;
  float centre = FMA(a, FMA(a, FMA(a, 2.81022636e-8f, 3.43273939e-7f), -3.5233877e-6f), -4.39150654e-6f);
  centre = FMA(a, FMA(a, FMA(a, centre, 2.1858087e-4f), -1.25372503e-3f), -4.17768164e-3f);
  centre = FMA(a, FMA(a, centre, 0.246640727f), 1.50140941f);
  float tail = FMA(b, FMA(b, FMA(b, -2.00214257e-4f, 1.00950558e-4f), 1.34934322e-3f), -3.67342844e-3f);
  tail = FMA(b, FMA(b, FMA(b, tail, 5.73950773e-3f), -7.6224613e-3f), 9.43887047e-3f);
  tail = FMA(b, FMA(b, tail, 1.00167406f), 2.83297682f);
  return x * (w < 5 ? centre : w == __builtin_inff() ? w : tail);
}
