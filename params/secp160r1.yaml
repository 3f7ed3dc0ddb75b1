name: secp160r1
aliases: [SECG_P160]
field:
  prime: 2^160 - 2^31 - 1
curve:
  form: weierstrass
  a: -3
  b: 0x1C97BEFC54BD7A8B65ACF89F81D4D4ADC565FA45
  generator:
    x: 0x4A96B5688EF573284664698968C38BB913CBFC82
    y: 0x23A628553168947D59DCC912042351377AC5FB32
  order: 0x100000000000000000001F4C8F927AED3CA752257
  cofactor: 1
provenance:
  source: SEC 2 (Certicom Research), as OpenSSL 3.0 lists it.
