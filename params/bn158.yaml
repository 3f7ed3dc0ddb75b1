name: bn158
field:
  prime: 36*x^4 + 36*x^3 + 24*x^2 + 6*x + 1
  where: {x: 2^38 + 2^5 + 2^4 + 1}
curve:
  form: weierstrass
  a: 0
  b: 3
  generator: {x: 1, y: 2}
  order: 36*x^4 + 36*x^3 + 18*x^2 + 6*x + 1
  cofactor: 1
pairing:
  fp2_nonresidue: -2
  fp6_nonresidue: {c0: 1, c1: 1}
  g2_generator:
    x:
      c0: 0x1A7C449590DCF3E9407FB8525FB45A147A77AC47
      c1: 0x57FE1D8E1401E3C848C5A2E86447DEE3FF59BD0
    y:
      c0: 0x206982EB9A0B5AC1CC84B010CA25E5DDFDE63B1
      c1: 0x1AF3EB03CFF8840D4D2ACF8E30E1BB1364020547
provenance:
  source: Gouvea 2013, chapter 5, for x and b; the generators are those of RELIC at commit 43e638f3.
  caveat: >-
    Current RELIC uses an isomorphic curve with b = 17 under the name BN_P158; its points are not valid here.
