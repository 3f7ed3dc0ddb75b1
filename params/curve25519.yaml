name: curve25519
aliases: [X25519, Ed25519, edwards25519]
field:
  prime: 2^255 - 19
curve:
  form: montgomery
  a: 486662
  b: 1
  generator:
    x: 9
    y: 0x20AE19A1B8A086B4E01EDD2C7748D14C923D4D7E6D7C61B229E9C5A27ECED3D9
  order: 2^252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED
  cofactor: 8
edwards:
  a: -1
  d: -121665/121666
  generator:
    x: 0x216936D3CD6E53FEC0A4E231FDD6DC5C692CC7609525A7B2C9562D608F25D51A
    y: 4/5
  signature: ed25519
provenance:
  source: RFC 7748 for the Montgomery form and RFC 8032 for the Edwards form.
