name: b163
aliases: [B-163, sect163r2]
field:
  polynomial: z^163 + z^7 + z^6 + z^3 + 1
curve:
  form: binary
  a: 1
  b: 0x20A601907B8C953CA1481EB10512F78744A3205FD
  generator:
    x: 0x3F0EBA16286A2D57EA0991168D4994637E8343E36
    y: 0xD51FBC6C71A0094FA2CDD545B11C5C0C797324F1
  order: 0x40000000000000000000292FE77E70C12A4234C33
provenance:
  source: FIPS 186-4 (NIST) and SEC 2 (Certicom Research), as OpenSSL 3.0 lists it.
