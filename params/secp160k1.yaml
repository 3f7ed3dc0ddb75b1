name: secp160k1
aliases: [SECG_K160]
field:
  prime: 2^160 - 2^32 - 21389
curve:
  form: weierstrass
  a: 0
  b: 7
  generator:
    x: 0x3B4C382CE37AA192A4019E763036F4F5DD4D7EBB
    y: 0x938CF935318FDCED6BC28286531733C3F03C4FEE
  order: 0x100000000000000000001B8FA16DFAB9ACA16B6B3
  cofactor: 1
provenance:
  source: SEC 2 (Certicom Research), as OpenSSL 3.0 lists it.
