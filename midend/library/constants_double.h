// Constants and polynomials for `double`. Written by tools/derive.py: change that, not this.

#define PI pair_of(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53)
#define INVERSE_PI pair_of(0x1.45f306dc9c883p-2, -0x1.6b01ec5417056p-56)
#define LOG_2 pair_of(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
#define INVERSE_LOG_2 pair_of(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56)
#define INVERSE_LOG_10 pair_of(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57)
#define TWO_THIRDS pair_of(0x1.5555555555555p-1, 0x1.5555555555555p-55)
#define TWO_FIFTHS pair_of(0x1.999999999999ap-2, -0x1.999999999999ap-56)
#define TWO_OVER_ROOT_PI pair_of(0x1.20dd750429b6dp+0, 0x1.1ae3a914fed8p-56)
#define HALF_LOG_TWO_PI pair_of(0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55)
#define LOG_GAMMA_LINEAR pair_of(0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58)
#define LOG_GAMMA_QUADRATIC pair_of(0x1.4a34cc4a60fa6p-2, 0x1.1873d8912200cp-56)

// pi/2 is the sum of these.
#define HALF_PI_1 (0x1.921fb54442d18p+0)
#define HALF_PI_2 (0x1.1a62633145c07p-54)
#define HALF_PI_3 (-0x1.f1976b7ed8fbcp-110)

// 2/pi in binary, with the point after the first word.
static const unsigned long TWO_OVER_PI_WORDS[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

// e^x = 1 + x + x^2/2 + x^3 p(x)
// Fitted on [-0.347, 0.347] to 61.7 bits of the result.
INLINE real exp_tail(real x) {
  real p = 0x1.1f92e289427bfp-29;
  p = fma(p, x, 0x1.af5f146f640fp-26);
  p = fma(p, x, 0x1.27e4c7a35eea3p-22);
  p = fma(p, x, 0x1.71ddf82ccf1cap-19);
  p = fma(p, x, 0x1.a01a01af77cd6p-16);
  p = fma(p, x, 0x1.a01a01afefcdcp-13);
  p = fma(p, x, 0x1.6c16c16c14a3bp-10);
  p = fma(p, x, 0x1.111111110f6a3p-7);
  p = fma(p, x, 0x1.5555555555559p-5);
  p = fma(p, x, 0x1.5555555555559p-3);
  return p;
}

// 2 atanh s = 2s + s^3 p(s^2)
// Fitted on [0, 0.0295] to 59.5 bits of the result.
INLINE real atanh_tail(real x) {
  real p = 0x1.2f16bdd3a3ec5p-3;
  p = fma(p, x, 0x1.39a0167905631p-3);
  p = fma(p, x, 0x1.74664e5c33664p-3);
  p = fma(p, x, 0x1.c71c51c251103p-3);
  p = fma(p, x, 0x1.2492494243037p-2);
  p = fma(p, x, 0x1.999999997f85bp-2);
  p = fma(p, x, 0x1.5555555555593p-1);
  return p;
}

// 2 atanh s = 2s + 2s^3/3 + 2s^5/5 + s^7 p(s^2)
// Fitted on [0, 0.0295] to 72.8 bits of the result.
INLINE real precise_atanh_tail(real x) {
  real p = 0x1.e7fe3ac8d7af4p-4;
  p = fma(p, x, 0x1.de9b1cd6a79a5p-4);
  p = fma(p, x, 0x1.111de20f522edp-3);
  p = fma(p, x, 0x1.3b1377c04cd71p-3);
  p = fma(p, x, 0x1.745d17d8d0d92p-3);
  p = fma(p, x, 0x1.c71c71c657c77p-3);
  p = fma(p, x, 0x1.24924924927d8p-2);
  return p;
}

// sin r = r + r^3 p(r^2)
// Fitted on [0, 0.625] to 57.9 bits of the result.
INLINE real sin_tail(real x) {
  real p = 0x1.5d872fbc6f26bp-33;
  p = fma(p, x, -0x1.ae5e3e92b0f4ap-26);
  p = fma(p, x, 0x1.71de35469e754p-19);
  p = fma(p, x, -0x1.a01a019bdaf91p-13);
  p = fma(p, x, 0x1.111111110f6d7p-7);
  p = fma(p, x, -0x1.5555555555548p-3);
  return p;
}

// cos r = 1 - r^2/2 + r^4 p(r^2)
// Fitted on [0, 0.625] to 64.1 bits of the result.
INLINE real cos_tail(real x) {
  real p = -0x1.8fa1a8cc11e72p-37;
  p = fma(p, x, 0x1.1ee9d39d7c931p-29);
  p = fma(p, x, -0x1.27e4f7e75726ep-22);
  p = fma(p, x, 0x1.a01a019c8391bp-16);
  p = fma(p, x, -0x1.6c16c16c14fb8p-10);
  p = fma(p, x, 0x1.555555555554bp-5);
  return p;
}

// asin s = s + s^3 p(s^2)
// Fitted on [0, 0.25] to 59.8 bits of the result.
INLINE real asin_tail(real x) {
  real p = 0x1.0bb175f477925p-5;
  p = fma(p, x, -0x1.595818e94d5abp-6);
  p = fma(p, x, 0x1.6495577f176ddp-6);
  p = fma(p, x, 0x1.e2b55ca648f7bp-9);
  p = fma(p, x, 0x1.617497d68638fp-7);
  p = fma(p, x, 0x1.757b5b3538cd6p-7);
  p = fma(p, x, 0x1.ca20d20462f73p-7);
  p = fma(p, x, 0x1.1c49e28f6464ap-6);
  p = fma(p, x, 0x1.6e8bdfa8f28f2p-6);
  p = fma(p, x, 0x1.f1c71a8dac945p-6);
  p = fma(p, x, 0x1.6db6db7226438p-5);
  p = fma(p, x, 0x1.333333332df7bp-4);
  p = fma(p, x, 0x1.5555555555578p-3);
  return p;
}

// atan t = t + t^3 p(t^2)
// Fitted on [0, 0.172] to 59.4 bits of the result.
INLINE real atan_tail(real x) {
  real p = -0x1.250749fc7fb95p-6;
  p = fma(p, x, 0x1.37aa10eaaaf6bp-5);
  p = fma(p, x, -0x1.9cc24125db85ap-5);
  p = fma(p, x, 0x1.df0bc97083248p-5);
  p = fma(p, x, -0x1.10eb7d45c9abep-4);
  p = fma(p, x, 0x1.3b11142760662p-4);
  p = fma(p, x, -0x1.745cf8984954dp-4);
  p = fma(p, x, 0x1.c71c70e3c965fp-4);
  p = fma(p, x, -0x1.24924922a7b38p-3);
  p = fma(p, x, 0x1.999999999578p-3);
  p = fma(p, x, -0x1.555555555553dp-2);
  return p;
}

// cbrt x = p(x)
// Fitted on [1, 8] to 10.5 bits of the result.
INLINE real cbrt_estimate(real x) {
  real p = 0x1.71c7940986a53p-14;
  p = fma(p, x, -0x1.2ea9fe66a5aafp-9);
  p = fma(p, x, 0x1.8c59b2aeec234p-6);
  p = fma(p, x, -0x1.1394e38db8da2p-3);
  p = fma(p, x, 0x1.0d6ac09da7703p-1);
  p = fma(p, x, 0x1.2c96faad0b3a5p-1);
  return p;
}

// erf s = 2s/sqrt(pi) + s^3 p(s^2)
// Fitted on [0, 1] to 56.9 bits of the result.
INLINE real erf_tail(real x) {
  real p = -0x1.adbbf883fc706p-31;
  p = fma(p, x, 0x1.d7d368d9f2634p-27);
  p = fma(p, x, -0x1.5c2329e4ff5b1p-23);
  p = fma(p, x, 0x1.b984a8b86b536p-20);
  p = fma(p, x, -0x1.f4cad2abf2076p-17);
  p = fma(p, x, 0x1.f9a2c3f4026a6p-14);
  p = fma(p, x, -0x1.c02db0a99df51p-11);
  p = fma(p, x, 0x1.565bccfc43ee2p-8);
  p = fma(p, x, -0x1.b82ce31215e9dp-6);
  p = fma(p, x, 0x1.ce2f21a04153cp-4);
  p = fma(p, x, -0x1.812746b0379cep-2);
  return p;
}

// (s + 1/2) e^(s^2) erfc s = p((s - 3) / (s + 3))
// Fitted on [-0.715, 0.802] to 58.5 bits of the result.
INLINE real scaled_erfc(real x) {
  real p = -0x1.f469b1a068366p-28;
  p = fma(p, x, 0x1.7e364d20084cep-27);
  p = fma(p, x, 0x1.d64462b8b41ecp-25);
  p = fma(p, x, -0x1.018dd3edf1e59p-24);
  p = fma(p, x, -0x1.50c15b900f478p-22);
  p = fma(p, x, 0x1.7029e607ed61dp-23);
  p = fma(p, x, 0x1.d311d060cb78cp-20);
  p = fma(p, x, -0x1.85b299f618bcfp-22);
  p = fma(p, x, -0x1.5148ea761f1d4p-17);
  p = fma(p, x, 0x1.4c0e36004e169p-19);
  p = fma(p, x, 0x1.065aa6cf51753p-14);
  p = fma(p, x, -0x1.b9123566246d6p-15);
  p = fma(p, x, -0x1.98db558b50a1dp-12);
  p = fma(p, x, 0x1.ef1bdcd7de1ebp-11);
  p = fma(p, x, 0x1.4b884e5f9004fp-10);
  p = fma(p, x, -0x1.8574c40b584f5p-7);
  p = fma(p, x, 0x1.17ca2877e57d2p-5);
  p = fma(p, x, -0x1.e88b803a4a3a1p-5);
  p = fma(p, x, 0x1.098366a5b48fap-4);
  p = fma(p, x, -0x1.85a15c58aa558p-6);
  p = fma(p, x, -0x1.15c084bb9e8f7p-4);
  p = fma(p, x, 0x1.40c522d7e4987p-1);
  return p;
}

// lgamma(2 + x) = LOG_GAMMA_LINEAR x + LOG_GAMMA_QUADRATIC x^2 + x^3 p(x)
// Fitted on [-0.5, 0.5] to 60.6 bits of the result.
INLINE real log_gamma_tail(real x) {
  real p = -0x1.22f744e4a5bc4p-23;
  p = fma(p, x, 0x1.29c877cf33be5p-22);
  p = fma(p, x, -0x1.cc84bee3cabadp-22);
  p = fma(p, x, 0x1.eecb32b586cb3p-21);
  p = fma(p, x, -0x1.128d23baf0011p-19);
  p = fma(p, x, 0x1.26341d2c51554p-18);
  p = fma(p, x, -0x1.3cb272adbf165p-17);
  p = fma(p, x, 0x1.58079f8009df7p-16);
  p = fma(p, x, -0x1.78dea597a74fbp-15);
  p = fma(p, x, 0x1.a127d5e8ae6acp-14);
  p = fma(p, x, -0x1.d3fd4b355ae7fp-13);
  p = fma(p, x, 0x1.0b36af479aa28p-11);
  p = fma(p, x, -0x1.38ac5c2d80241p-10);
  p = fma(p, x, 0x1.7add6eae21b6dp-9);
  p = fma(p, x, -0x1.e404fc218d99p-8);
  p = fma(p, x, 0x1.51322ac7d8269p-6);
  p = fma(p, x, -0x1.13e001a557609p-4);
  return p;
}

// lgamma s = (s - 1/2) log s - s + log(2 pi)/2 + p(1/s^2)/s
// Fitted on [0, 0.01] to 62.7 bits of the result.
INLINE real stirling_tail(real x) {
  real p = -0x1.c4b9a7a95e75ap-10;
  p = fma(p, x, 0x1.b81bf8e9c044fp-11);
  p = fma(p, x, -0x1.3811acc857f4fp-11);
  p = fma(p, x, 0x1.a01a0045f1e99p-11);
  p = fma(p, x, -0x1.6c16c16bfb477p-9);
  p = fma(p, x, 0x1.5555555555554p-4);
  return p;
}
