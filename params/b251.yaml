name: b251
aliases: [B-251, EBACS_B251, curve2251]
field:
  polynomial: z^251 + z^7 + z^4 + z^2 + 1
curve:
  form: binary
  a: 0
  b: 0x2387
  generator:
    x: 0x6AD0278D8686F4BA4250B2DE565F0A373AA54D9A154ABEFACB90DC03501D57C
    y: 0x50B1D29DAD5616363249F477B05A1592BA16045BE1A9F218180C5150ABE8573
  order: 0x1FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF3E3AA131A2E1A8200BEF3B9ABB767E1
provenance:
  source: The curve that RELIC names EBACS_B251.
  caveat: Despite its name, this is none of the NIST curves.
