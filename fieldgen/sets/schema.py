"""The keys of a parameter file. Users keep these files, so a key may be added but never renamed or removed."""

from fieldgen.support.yamlfile import Block, Scalar


class FieldBlock(Block):
    prime: Scalar | None = None
    polynomial: list[Scalar] | None = None  # its exponents, or the words of an expression
    where: dict[str, Scalar] | None = None


class PointBlock(Block):
    x: Scalar
    y: Scalar


class CurveBlock(Block):
    form: Scalar
    a: Scalar | None = None
    b: Scalar | None = None
    d: Scalar | None = None
    generator: PointBlock
    order: Scalar
    cofactor: Scalar | None = None
    low_s: Scalar | None = None


class EdwardsBlock(Block):
    a: Scalar | None = None
    d: Scalar | None = None
    generator: PointBlock | None = None
    signature: Scalar | None = None


class Fp2Block(Block):
    """Named, because sources disagree on which coefficient a list starts with."""

    c0: Scalar
    c1: Scalar


class TwistPointBlock(Block):
    x: Fp2Block
    y: Fp2Block


class PairingBlock(Block):
    family: Scalar | None = None
    parameter: Scalar | None = None
    fp2_nonresidue: Scalar | None = None
    fp6_nonresidue: Fp2Block | None = None
    twist: Scalar | None = None
    g2_generator: TwistPointBlock | None = None


class G1MapBlock(Block):
    a: Scalar
    b: Scalar
    z: Scalar
    scale: Scalar
    kernel: list[Scalar]


class G2MapBlock(Block):
    a: Fp2Block
    b: Fp2Block
    z: Fp2Block
    scale: Fp2Block
    kernel_c0: list[Scalar]
    kernel_c1: list[Scalar]


class HashBlock(Block):
    g1: G1MapBlock
    g2: G2MapBlock


class CipherBlock(Block):
    mode: Scalar


class ProvenanceBlock(Block):
    source: Scalar | None = None
    caveat: Scalar | None = None


class SetFile(Block):
    name: Scalar | None = None
    aliases: list[Scalar] | None = None
    field: FieldBlock | None = None  # which only a cipher may leave out
    curve: CurveBlock | None = None
    edwards: EdwardsBlock | None = None
    pairing: PairingBlock | None = None
    hash_to_curve: HashBlock | None = None
    cipher: CipherBlock | None = None
    provenance: ProvenanceBlock | None = None
