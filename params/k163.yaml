name: k163
aliases: [K-163, sect163k1]
field:
  polynomial: z^163 + z^7 + z^6 + z^3 + 1
curve:
  form: binary
  a: 1
  b: 1
  generator:
    x: 0x2FE13C0537BBC11ACAA07D793DE4E6D5E5C94EEE8
    y: 0x289070FB05D38FF58321F2E800536D538CCDAA3D9
  order: 0x4000000000000000000020108A2E0CC0D99F8A5EF
provenance:
  source: FIPS 186-4 (NIST) and SEC 2 (Certicom Research), as OpenSSL 3.0 lists it.
