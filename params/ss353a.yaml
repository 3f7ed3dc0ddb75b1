name: ss353a
field:
  polynomial: z^353 + z^69 + 1
curve:
  form: supersingular
  a: 1
  b: 1
  generator:
    x: 0x80000000000000000000000000000000000000000000000000000000000000000000000000000
    y: 0x10C47D4C5BF5C9394CB2EA8DE924D6F0D9FD33973F27252DFB70964838DB7BC428F0BB9D8FC1240F392351DE
  order: 2^353 - 2^177 + 1
provenance:
  source: The curve that RELIC named ETAT_S353 until commit 48459608 (2014), with its polynomial for 8-bit words.
  caveat: Broken since 2013 (Barbulescu, Gaudry, Joux and Thome); use it only to compare with published timings.
