name: alt_bn128
aliases: [bn128, BN_SNARK1]
field:
  prime: 36*x^4 + 36*x^3 + 24*x^2 + 6*x + 1
  where: {x: 0x44E992B44A6909F1}
curve:
  form: weierstrass
  a: 0
  b: 3
  generator: {x: 1, y: 2}
  order: 36*x^4 + 36*x^3 + 18*x^2 + 6*x + 1
  cofactor: 1
pairing:
  fp2_nonresidue: -1
  fp6_nonresidue: {c0: 9, c1: 1}
  g2_generator:
    x:
      c0: 0x1800DEEF121F1E76426A00665E5C4479674322D4F75EDADD46DEBD5CD992F6ED
      c1: 0x198E9393920D483A7260BFB731FB5D25F1AA493335A9E71297E485B7AEF312C2
    y:
      c0: 0x12C85EA5DB8C6DEB4AAB71808DCB408FE3D1E7690C43D37B4CE6CC0166FA7DAA
      c1: 0x90689D0585FF075EC9E99AD690C3395BC4B313370B38EF355ACDADCD122975B
provenance:
  source: EIP-197, as py_ecc 8.0.0 lists it.
