// Constants and polynomials for `float`. Written by tools/derive.py: change that, not this.

#define PI pair_of(0x1.921fb6p+1f, -0x1.777a5cp-24f)
#define INVERSE_PI pair_of(0x1.45f306p-2f, 0x1.b9391p-27f)
#define LOG_2 pair_of(0x1.62e43p-1f, -0x1.05c61p-29f)
#define INVERSE_LOG_2 pair_of(0x1.715476p+0f, 0x1.4ae0cp-26f)
#define INVERSE_LOG_10 pair_of(0x1.bcb7b2p-2f, -0x1.5b235ep-27f)
#define TWO_THIRDS pair_of(0x1.555556p-1f, -0x1.555556p-26f)
#define TWO_FIFTHS pair_of(0x1.99999ap-2f, -0x1.99999ap-28f)
#define TWO_OVER_ROOT_PI pair_of(0x1.20dd76p+0f, -0x1.f7ac92p-25f)
#define HALF_LOG_TWO_PI pair_of(0x1.d67f1cp-1f, 0x1.0c97d6p-26f)
#define LOG_GAMMA_LINEAR pair_of(0x1.b0ee6p-2f, 0x1.c824f4p-28f)
#define LOG_GAMMA_QUADRATIC pair_of(0x1.4a34ccp-2f, 0x1.2983eap-28f)

// pi/2 is the sum of these.
#define HALF_PI_1 (0x1.921fb6p+0f)
#define HALF_PI_2 (-0x1.777a5cp-25f)
#define HALF_PI_3 (-0x1.ee59dap-50f)

// 2/pi in binary, with the point after the first word.
static const unsigned long TWO_OVER_PI_WORDS[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
};

// e^x = 1 + x + x^2/2 + x^3 p(x)
// Fitted on [-0.347, 0.347] to 31.2 bits of the result.
INLINE real exp_tail(real x) {
  real p = 0x1.a18a12p-13f;
  p = fma(p, x, 0x1.6d4194p-10f);
  p = fma(p, x, 0x1.1110a2p-7f);
  p = fma(p, x, 0x1.5554f2p-5f);
  p = fma(p, x, 0x1.555556p-3f);
  return p;
}

// 2 atanh s = 2s + s^3 p(s^2)
// Fitted on [0, 0.0295] to 30.2 bits of the result.
INLINE real atanh_tail(real x) {
  real p = 0x1.31ea72p-2f;
  p = fma(p, x, 0x1.995e78p-2f);
  p = fma(p, x, 0x1.55557ap-1f);
  return p;
}

// 2 atanh s = 2s + 2s^3/3 + 2s^5/5 + s^7 p(s^2)
// Fitted on [0, 0.0295] to 35.3 bits of the result.
INLINE real precise_atanh_tail(real x) {
  real p = 0x1.d9de74p-3f;
  p = fma(p, x, 0x1.24758p-2f);
  return p;
}

// sin r = r + r^3 p(r^2)
// Fitted on [0, 0.625] to 28.0 bits of the result.
INLINE real sin_tail(real x) {
  real p = -0x1.9937e8p-13f;
  p = fma(p, x, 0x1.11071ep-7f);
  p = fma(p, x, -0x1.555544p-3f);
  return p;
}

// cos r = 1 - r^2/2 + r^4 p(r^2)
// Fitted on [0, 0.625] to 33.2 bits of the result.
INLINE real cos_tail(real x) {
  real p = 0x1.99ee02p-16f;
  p = fma(p, x, -0x1.6c0c46p-10f);
  p = fma(p, x, 0x1.55554ap-5f);
  return p;
}

// asin s = s + s^3 p(s^2)
// Fitted on [0, 0.25] to 31.7 bits of the result.
INLINE real asin_tail(real x) {
  real p = 0x1.33bbbp-5f;
  p = fma(p, x, 0x1.d7f28p-7f);
  p = fma(p, x, 0x1.04a652p-5f);
  p = fma(p, x, 0x1.6cac3cp-5f);
  p = fma(p, x, 0x1.33388ep-4f);
  p = fma(p, x, 0x1.55554cp-3f);
  return p;
}

// atan t = t + t^3 p(t^2)
// Fitted on [0, 0.172] to 30.5 bits of the result.
INLINE real atan_tail(real x) {
  real p = -0x1.f1e36cp-5f;
  p = fma(p, x, 0x1.b1eca4p-4f);
  p = fma(p, x, -0x1.23b55ap-3f);
  p = fma(p, x, 0x1.99919cp-3f);
  p = fma(p, x, -0x1.55554ap-2f);
  return p;
}

// cbrt x = p(x)
// Fitted on [1, 8] to 7.6 bits of the result.
INLINE real cbrt_estimate(real x) {
  real p = 0x1.2f395ep-9f;
  p = fma(p, x, -0x1.62d2a6p-5f);
  p = fma(p, x, 0x1.754a98p-2f);
  p = fma(p, x, 0x1.5d041p-1f);
  return p;
}

// erf s = 2s/sqrt(pi) + s^3 p(s^2)
// Fitted on [0, 1] to 29.5 bits of the result.
INLINE real erf_tail(real x) {
  real p = 0x1.4cbd38p-14f;
  p = fma(p, x, -0x1.a54468p-11f);
  p = fma(p, x, 0x1.54376ep-8f);
  p = fma(p, x, -0x1.b8001p-6f);
  p = fma(p, x, 0x1.ce2d7p-4f);
  p = fma(p, x, -0x1.812742p-2f);
  return p;
}

// (s + 1/2) e^(s^2) erfc s = p((s - 3) / (s + 3))
// Fitted on [-0.715, 0.5465] to 29.0 bits of the result.
INLINE real scaled_erfc(real x) {
  real p = -0x1.1490cap-12f;
  p = fma(p, x, 0x1.e14462p-11f);
  p = fma(p, x, 0x1.3941b4p-10f);
  p = fma(p, x, -0x1.8558a6p-7f);
  p = fma(p, x, 0x1.17e9e6p-5f);
  p = fma(p, x, -0x1.e88b7p-5f);
  p = fma(p, x, 0x1.09820ep-4f);
  p = fma(p, x, -0x1.85a16cp-6f);
  p = fma(p, x, -0x1.15c07cp-4f);
  p = fma(p, x, 0x1.40c522p-1f);
  return p;
}

// lgamma(2 + x) = LOG_GAMMA_LINEAR x + LOG_GAMMA_QUADRATIC x^2 + x^3 p(x)
// Fitted on [-0.5, 0.5] to 32.9 bits of the result.
INLINE real log_gamma_tail(real x) {
  real p = 0x1.e54982p-14f;
  p = fma(p, x, -0x1.0900bap-12f);
  p = fma(p, x, 0x1.08f58ap-11f);
  p = fma(p, x, -0x1.3705e4p-10f);
  p = fma(p, x, 0x1.7aed2p-9f);
  p = fma(p, x, -0x1.e40da2p-8f);
  p = fma(p, x, 0x1.513218p-6f);
  p = fma(p, x, -0x1.13dffep-4f);
  return p;
}

// lgamma s = (s - 1/2) log s - s + log(2 pi)/2 + p(1/s^2)/s
// Fitted on [0, 0.01] to 30.9 bits of the result.
INLINE real stirling_tail(real x) {
  real p = -0x1.6acc94p-9f;
  p = fma(p, x, 0x1.55554ep-4f);
  return p;
}
