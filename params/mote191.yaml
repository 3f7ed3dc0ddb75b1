name: mote191
aliases: [MoTE-P191, P191]
field:
  prime: 2^191 - 19
curve:
  form: montgomery
  a: 2678310
  b: -2678312
  generator:
    x: 17
    y: 0x17CD2EF5180EF4AAEEAEE513D01EB3C8F99F5E26B3D11FB0
  order: 0x1FFFFFFFFFFFFFFFFFFFFFFFD243D1E90FE475111FCBBB41
  cofactor: 4
edwards:
  a: -1
  d: -669577/669578
  generator:
    x: 0x52405A326C235EF3D24D408D1E284FE469207D45376B64C1
    y: 8/9
provenance:
  source: >-
    The field is that of Liu, Grossschaedl, Li and Xu 2016. The coefficient b is chosen to give the Edwards form a =
    -1.
  caveat: >-
    The coefficient a is only recalled from the MoTE literature: the curve and its twist are checked, but no
    document confirms that this is the MoTE curve. No published base point was found, so the generator is derived:
    the point of prime order with the least x, and the smaller y. Keys will not match those of other
    implementations.
