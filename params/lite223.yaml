name: lite223
aliases: [LiTE-P223]
field:
  prime: 2^223 - 235
  where: {d: 987514}
curve:
  form: montgomery
  a: 2*(1 - d)/(1 + d)
  b: -4/(1 + d)
  generator:
    x: 4
    y: 0x22B7D7C044D16530C52A88499D6A17E6A848131F7D6EAE59BBA83C3C
  order: 0x1000000000000000000000000000249FF2925340E0BF0A4908A924D7
  cofactor: 8
edwards:
  a: -1
  d: d
  generator:
    x: 0x4DBC762B303FE9607F079DA0A79B5DC0F87651049C8620B6AF92888D
    y: 3/5
provenance:
  source: >-
    Attributed to the LiTE family of twisted Edwards curves. The field is that of the 223-bit MoTE curve.
  caveat: >-
    This is not the MoTE curve, whose coefficients could not be found. The coefficient d is only recalled: the curve
    and its twist are checked, but no document confirms that this is the LiTE curve. No published base point was
    found, so the generator is derived: the point of prime order with the least x, and the smaller y. Keys will not
    match those of other implementations.
