name: ss271t
aliases: [ETAT_T271]
field:
  polynomial: z^271 + z^201 + 1
curve:
  form: supersingular
  a: 1
  b: 0
  generator:
    x: 0x33797D0E4348C31F6867373A566F85F720B6BDF204A9DB557CDE08CB249963C93D86
    y: 0x3B519E11ADDE45B02AD36ED5A55F3ECD8CD9517460CAC25B187224D6BB73D9C49B1C
  order: (2^271 + 2^136 + 1)/487805
provenance:
  source: The curve that RELIC named ETAT_T271 until commit 48459608 (2014).
  caveat: Broken since 2013 (Barbulescu, Gaudry, Joux and Thome); use it only to compare with published timings.
