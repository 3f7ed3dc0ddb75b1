name: ss271
aliases: [ETAT_P271]
field:
  polynomial: z^271 + z^207 + z^175 + z^111 + 1
curve:
  form: supersingular
  a: 1
  b: 0
  generator:
    x: 0x10B175C041258C778D1DD76AEF912696E510A16F0C4E5357F2F6591B401498D66271
    y: 0x7C026D0DB856E16E70976A84C19620F8D8B92B65C2A7BAF3B9FD80DC7F385B9C26BF
  order: (2^271 + 2^136 + 1)/487805
provenance:
  source: The curve that RELIC named ETAT_P271 until commit 48459608 (2014).
  caveat: Broken since 2013 (Barbulescu, Gaudry, Joux and Thome); use it only to compare with published timings.
