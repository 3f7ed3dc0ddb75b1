name: ss353
field:
  polynomial: z^353 + z^95 + 1
curve:
  form: supersingular
  a: 1
  b: 1
  generator:
    x: 0x100000000000000000000000000000000000000000002
    y: 0x1195A1CDA741AD3DB75BCC11B76D96F8F79AC9E2E83C8185E29A9B2DA0DA3FE4FABB88D111B4C50D56B3E5B6
  order: 2^353 - 2^177 + 1
provenance:
  source: The curve that RELIC named ETAT_S353 until commit 48459608 (2014), with its polynomial for words above 8 bits.
  caveat: Broken since 2013 (Barbulescu, Gaudry, Joux and Thome); use it only to compare with published timings.
