name: bn254
aliases: [BN_P254, Fp254BNb]
field:
  prime: 36*x^4 + 36*x^3 + 24*x^2 + 6*x + 1
  where: {x: -(2^62 + 2^55 + 1)}
curve:
  form: weierstrass
  a: 0
  b: 2
  generator: {x: -1, y: 1}
  order: 36*x^4 + 36*x^3 + 18*x^2 + 6*x + 1
  cofactor: 1
pairing:
  fp2_nonresidue: -1
  fp6_nonresidue: {c0: 1, c1: 1}
  g2_generator:
    x:
      c0: 0x61A10BB519EB62FEB8D8C7E8C61EDB6A4648BBB4898BF0D91EE4224C803FB2B
      c1: 0x516AAF9BA737833310AA78C5982AA5B1F4D746BAE3784B70D8C34C1E7D54CF3
    y:
      c0: 0x21897A06BAF93439A90E096698C822329BD0AE6BDBE09BD19F0E07891CD2B9A
      c1: 0xEBB2B0E7C8B15268F6D4456F5F38D37B09006FFD739C9578A2D1AEC6B3ACE9B
provenance:
  source: The curve BN_P254 of RELIC, which mcl calls BN254.
  caveat: This is not the curve that Ethereum calls BN254 or bn128; that one is alt_bn128.
