"""Keys as OpenSSL keeps them: PKCS #8 or SEC 1 for secret ones, and SubjectPublicKeyInfo for public ones."""

from contextlib import suppress
from typing import Any

from asn1crypto import core, keys, pem

from fieldgen.keys.key import Key, KeyKind, key_sizes, kinds
from fieldgen.sets import BinaryCurve, ParameterSet, PrimeField, WeierstrassCurve, bundled_sets, is_bundled, load_set
from fieldgen.support.errors import BadInput


def _pkcs8(tagging: str) -> Any:
    """Version 2 of PKCS #8 (RFC 5958) may end with the public key, which asn1crypto's own class would pass over."""
    public = "public_key", core.OctetBitString, {tagging: 1, "optional": True}
    return type("OneAsymmetricKey", (keys.PrivateKeyInfo,), {"_fields": [*keys.PrivateKeyInfo._fields, public]})


_ALGORITHMS: dict[KeyKind, str] = {"sec1": "ec", "xdh": "x25519", "eddsa": "ed25519"}
_LABELS = ("PRIVATE KEY", "EC PRIVATE KEY", "PUBLIC KEY")
# The RFC's tag is implicit, but some writers have made it explicit.
_STRUCTURES = (_pkcs8("implicit"), _pkcs8("explicit"), keys.ECPrivateKey, keys.PublicKeyInfo)
_BASES = {1: "1.2.840.10045.1.2.3.2", 3: "1.2.840.10045.1.2.3.3"}  # X9.62's; asn1crypto's names have other numbers
_DAMAGE = (ValueError, TypeError, KeyError)  # asn1crypto parses lazily, and raises these


def write_der(key: Key) -> bytes:
    if key.kind != "sec1" and not _is_same_curve(key.parameters, load_set("curve25519")):
        raise BadInput(
            f"no standard says how a key of the kind {key.kind} for {key.parameters.name} goes into PEM or DER; "
            "write a .c or .h file"
        )
    algorithm: dict[str, Any] = {"algorithm": _ALGORITHMS[key.kind]}
    secret: Any = core.OctetString(key.secret)
    if key.kind == "sec1":
        algorithm["parameters"] = _domain(key.parameters)
        if key.secret:
            secret = keys.ECPrivateKey(
                {"version": 1, "private_key": int.from_bytes(key.secret), "public_key": key.public}
            )
            secret.set_key_size(len(key.secret))
    if not key.secret:
        return bytes(keys.PublicKeyInfo({"algorithm": algorithm, "public_key": key.public}).dump())
    info = keys.PrivateKeyInfo({"version": 0, "private_key_algorithm": algorithm, "private_key": secret})
    return bytes(info.dump())


def write_pem(key: Key) -> bytes:
    return bytes(pem.armor("PRIVATE KEY" if key.secret else "PUBLIC KEY", write_der(key)))


def read_pem(text: str, parameters: ParameterSet | None) -> Key:
    try:
        blocks = list(pem.unarmor("\n".join(map(str.strip, text.splitlines())).encode(), multiple=True))
    except _DAMAGE:
        raise BadInput("its PEM is damaged or cut short") from None
    if any("ENCRYPTED" in label or "Proc-Type" in headers for label, headers, _ in blocks):
        raise BadInput("the key is encrypted; decrypt it first, with `openssl pkey`")
    match [der for label, _, der in blocks if label in _LABELS]:
        case [der]:
            return read_der(der, parameters)
        case found:
            labels = ", ".join(label for label, _, _ in blocks)
            raise BadInput(f"it should hold one elliptic-curve key, and has {len(found)}; its blocks are: {labels}")


def read_der(der: bytes, parameters: ParameterSet | None) -> Key:
    for structure in _STRUCTURES:
        with suppress(*_DAMAGE):
            return _key(structure.load(der, strict=True), parameters)
    raise BadInput("it is not an unencrypted key in PEM, DER or C arrays, or it is damaged")


def _key(info: Any, parameters: ParameterSet | None) -> Key:
    if isinstance(info, keys.ECPrivateKey):
        return _sec1_secret(info, info["parameters"], parameters)
    is_public = isinstance(info, keys.PublicKeyInfo)
    algorithm = info["algorithm" if is_public else "private_key_algorithm"]
    name = algorithm["algorithm"].native
    if not (kind := next((kind for kind in _ALGORITHMS if _ALGORITHMS[kind] == name), None)):
        raise BadInput(f"its algorithm is {name}, which fieldgen does not have")
    if kind == "sec1" and not is_public:
        key = _sec1_secret(inner := info["private_key"].parsed, algorithm["parameters"], parameters)
        if inner["parameters"].native and not _is_same_curve(_set_of(inner["parameters"], parameters), key.parameters):
            raise BadInput("it names two different curves")
        return Key.checked(key.parameters, kind, _public_half(info), key.secret)
    parameters = _set_of(algorithm["parameters"], parameters) if kind == "sec1" else _agreed("curve25519", parameters)
    if is_public:
        return Key.checked(parameters, kind, info["public_key"].native, None)
    return Key.checked(parameters, kind, _public_half(info), info["private_key"].parsed.native)


def _public_half(info: Any) -> bytes | None:
    """The public key that comes with a secret one. It stands last, so anything later may be a misplaced key."""
    if len(info) > len(info._fields):
        raise BadInput("it holds more than its standard allows, which cannot be checked")
    public: bytes | None = info["public_key"].native
    return public


def _sec1_secret(info: Any, domain: Any, given: ParameterSet | None) -> Key:
    value = info["private_key"].native  # first, since this is where another structure shows
    parameters = _set_of(domain, given)
    secret = value.to_bytes(max(key_sizes(parameters, "sec1")["SECRET"], -(-value.bit_length() // 8)))
    return Key.checked(parameters, "sec1", _public_half(info), secret)


def _set_of(domain: Any, given: ParameterSet | None) -> ParameterSet:
    form = getattr(domain, "name", None)
    if form == "named" and is_bundled(domain.native):
        return _agreed(domain.native, given)
    if form == "specified":
        for candidate in [given] if given else bundled_sets():
            if "sec1" in kinds(candidate) and _is_specified(domain.chosen, candidate):
                return candidate
        raise BadInput(f"its curve is not {given.name if given else 'a bundled one'}; give the right file with --set")
    if not given:
        raise BadInput(f"its curve, {domain.native or 'unnamed'}, is not a bundled one; give its file with --set")
    if form == "named" and domain.native not in _names(given):
        raise BadInput(f"its curve is {domain.native}; if that is {given.name}, add this name to the file's aliases")
    return given


def _agreed(name: str, given: ParameterSet | None) -> ParameterSet:
    if given and not _is_same_curve(given, load_set(name)):
        raise BadInput(f"its curve is {name}, and not {given.name}; leave --set out")
    return given or load_set(name)


def _is_same_curve(first: ParameterSet, second: ParameterSet) -> bool:
    return (first.field, first.curve) == (second.field, second.curve)


def _names(parameters: ParameterSet) -> list[str]:
    return [name.lower() for name in (parameters.name, *parameters.aliases)]


def _domain(parameters: ParameterSet) -> Any:
    """A curve's domain parameters: just its object identifier, if it is a bundled curve that has one."""
    for bundled in bundled_sets():
        for name in _names(bundled) if _is_same_curve(bundled, parameters) else ():
            with suppress(ValueError):
                return keys.ECDomainParameters(name="named", value=keys.NamedCurve.unmap(name))
    return keys.ECDomainParameters(name="specified", value=_specified(parameters))


def _specified(parameters: ParameterSet) -> Any:
    field, curve, size = parameters.field, parameters.curve, -(-parameters.field.bits // 8)
    assert isinstance(curve, WeierstrassCurve | BinaryCurve)
    if isinstance(field, PrimeField):
        field_id: dict[str, Any] = {"field_type": "prime_field", "parameters": field.prime}
    else:
        middle = field.exponents[-2:0:-1]
        terms = (
            core.Integer(*middle)
            if len(middle) == 1
            else keys.Pentanomial(dict(zip(("k1", "k2", "k3"), middle, strict=True)))
        )
        two = keys.CharacteristicTwo({"m": field.bits, "basis": _BASES[len(middle)], "parameters": terms})
        field_id = {"field_type": "characteristic_two_field", "parameters": two}
    return keys.SpecifiedECDomain(
        {
            "version": 1,
            "field_id": field_id,
            "curve": {"a": curve.a.to_bytes(size), "b": curve.b.to_bytes(size)},
            "base": b"\4" + b"".join(coordinate.to_bytes(size) for coordinate in curve.generator),
            "order": curve.order,
            "cofactor": curve.cofactor,
        }
    )


def _is_specified(domain: Any, parameters: ParameterSet) -> bool:
    def essentials(specified: Any) -> tuple[object, ...]:
        coefficients = (int.from_bytes(specified["curve"][name].native) for name in "ab")
        return specified["field_id"].dump(), *coefficients, specified["order"].native

    ours = _specified(parameters)
    if essentials(domain) != essentials(ours):
        return False
    return bool(Key.checked(parameters, "sec1", domain["base"].native, None).public == ours["base"].native)
