name: mote159
aliases: [MoTE-P159, P159, M159]
field:
  prime: 2^159 - 91
curve:
  form: montgomery
  a: 3191566
  b: -3191568
  generator:
    x: 20
    y: 0x186AAAA31E63CF2C2E00E6DB18FE653F118333A
  order: 0x1FFFFFFFFFFFFFFFFFFFF3C5C20ACF23E86E533D
  cofactor: 4
edwards:
  a: -1
  d: -797891/797892
  generator:
    x: 0x7C8CDAB5A26F172808EB49B2E1BC1AF3F9A4EF11
    y: 19/21
provenance:
  source: >-
    The MoTE curve of Liu, Grossschaedl, Li and Xu 2016. Its coefficient a follows from the ladder constant 0xC2CC4
    in Grossschaedl's IoTDisco library; b is chosen to give the Edwards form a = -1.
  caveat: >-
    No published base point was found, so the generator is derived: the point of prime order with the least x, and
    the smaller y. Keys will not match those of other implementations.
