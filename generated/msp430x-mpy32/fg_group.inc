/* Multiples, encodings and hashing for one group. It is included once for G1 and again for a twist's G2, so it has
 * no guard, and is included only by the files of those two.
 *
 * Needs G(), which names the group's types and formulas; E(), which names the functions on its coordinates; their
 * type ELEMENT; and their DEGREE over the field. It undefines all four.
 * Gives G(multiply_digits), G(encode), G(decode) and G(hash).
 */
#define COORDINATE_BYTES (DEGREE * FE_BYTES)
#if ZCASH
#define sign_of E(is_large)
#else
#define sign_of E(low_bit)
#endif

static FG_NOINLINE void G(add_signed)(fg_stack *stack, G(point) *sum, const G(affine) *p, int is_negative)
{
    fg_mark(stack);
    G(affine) term;
    fg_copy_words(&term, p, sizeof term);
    G(negate_if)(&term, is_negative);
    G(add_complete)(sum, &term);
}

/* r = p times a public number, given by its signed digits. That number is negative only in a prime field. The point
 * may be secret. Returns 0 for the point at infinity. */
static FG_NOINLINE int G(multiply_digits)(fg_stack *stack, G(affine) *r, const G(affine) *p, fg_rom digit, fg_rom end)
{
    fg_mark(stack);
    G(point) sum;
    G(point_lift)(&sum, p);
    if (digit_at(digit) < 0)
        E(neg)(&sum.y, &sum.y);
    while (++digit != end) {
        G(point_double)(&sum);
        if (digit_at(digit))
            G(add_signed)(stack, &sum, p, digit_at(digit) < 0);
    }
    return G(to_affine)(stack, r, &sum);
}

/* Sets either of the two y that fit p's x. Returns whether there is one. */
static FG_NOINLINE int G(find_y)(fg_stack *stack, G(affine) *p, root_function *root)
{
    fg_mark(stack);
    E(zero)(&p->y);
    G(curve_residual)(&p->y, p);
#if SYMMETRIC
    (void)root;
    if (fe_trace(&p->y))
        return 0;
    fe_half_trace(&p->y, &p->y);
    return 1;
#else
    return E(root)(&p->y, &p->y, root) == FG_OK;
#endif
}

static FG_NOINLINE void G(encode)(fg_stack *stack, uint8_t *out, const G(affine) *p, int is_compressed)
{
    fg_mark(stack);
    uint8_t *body = out + !ZCASH;
    *out = 4;
    E(to_bytes)(body, &p->x);
    if (!is_compressed)
        E(to_bytes)(body + COORDINATE_BYTES, &p->y);
    else if (ZCASH)
        *out |= (uint8_t)(ZCASH_COMPRESSED | (ZCASH_LARGE & FG_MASK(uint8_t, sign_of(&p->y))));
    else
        *out = (uint8_t)(2 | sign_of(&p->y));
}

/* Checks that the point is on the curve, but not that it is in the subgroup. */
static FG_NOINLINE fg_status G(decode)(fg_stack *stack, G(affine) *p, const uint8_t *in, size_t length)
{
    fg_mark(stack);
    uint8_t x[COORDINATE_BYTES];
    const int is_compressed = length == !ZCASH + COORDINATE_BYTES;
    if (!is_compressed && length != !ZCASH + 2 * COORDINATE_BYTES)
        return FG_ERROR_LENGTH;
    fg_copy(x, in + !ZCASH, COORDINATE_BYTES);
#if ZCASH
    const int sign = (int)(fg_opaque(in[0] >> 5u) & 1u);
    if (in[0] & ZCASH_INFINITE)
        return FG_ERROR_POINT;
    if (is_compressed ? !(in[0] & ZCASH_COMPRESSED) : in[0] & (ZCASH_COMPRESSED | ZCASH_LARGE))
        return FG_ERROR_ENCODING;
    x[0] &= ZCASH_LARGE - 1;
#else
    const int sign = in[0] & 1;
    if (is_compressed ? (in[0] & ~1) != 2 : in[0] != 4)
        return FG_ERROR_ENCODING;
#endif
    if (E(from_bytes)(&p->x, x) != FG_OK)
        return FG_ERROR_ENCODING;
    if (is_compressed) {
        if (!G(find_y)(stack, p, secret_sqrt))
            return FG_ERROR_POINT;
        G(negate_if)(p, sign ^ sign_of(&p->y));
        return FG_OK;
    }
    if (E(from_bytes)(&p->y, in + length - COORDINATE_BYTES) != FG_OK)
        return FG_ERROR_ENCODING;
    return G(is_on_curve)(stack, p) ? FG_OK : FG_ERROR_POINT;
}

/* Takes a point of the curve into the group. Returns 0 for the point at infinity. */
static FG_NOINLINE int G(clear_cofactor)(fg_stack *stack, G(affine) *p);

#if SWU
/* The value and the derivative of a polynomial, by Horner's rule. Its coefficients come from the highest down. */
static FG_NOINLINE void G(evaluate)(fg_stack *stack, ELEMENT *value, ELEMENT *slope, const ELEMENT *x, fg_rom next,
                                    fg_rom end)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(ELEMENT);
    E(zero)(slope);
    FG_READ_TABLE(value, next, sizeof *value);
    while ((next += sizeof *value) != end) {
        E(mul)(slope, slope, x);
        E(add)(slope, slope, value);
        E(mul)(value, value, x);
        E(add)(value, value, FG_FETCH_AT(next, sizeof *value));
    }
}

/* With the polynomials N = NUMERATOR and D = KERNEL, x becomes N / (scale D)^2, and y is multiplied by (N' D - 2 N
 * D') / (scale D)^3. */
static FG_NOINLINE void G(isogeny)(fg_stack *stack, G(affine) *p)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(ELEMENT);
    G(point) image;
    ELEMENT slope;
    G(evaluate)(stack, &image.x, &image.y, &p->x, CONSTANTS(G(NUMERATOR)));
    G(evaluate)(stack, &image.z, &slope, &p->x, CONSTANTS(G(KERNEL)));
    E(mul)(&image.y, &image.y, &image.z);
    E(mul)(&slope, &slope, &image.x);
    E(sub)(&image.y, &image.y, &slope);
    E(sub)(&image.y, &image.y, &slope);
    E(mul)(&image.y, &image.y, &p->y);
    E(mul)(&image.z, &image.z, FG_FETCH(G(SWU_SCALE)));
    G(to_affine)(stack, p, &image);
}

/* The simplified SWU map (RFC 9380, 6.6.2). If the first x has no y on the isogenous curve, then z u^2 times that x
 * has one. */
static FG_NOINLINE void G(map_to_curve)(fg_stack *stack, G(affine) *p, const ELEMENT *u)
{
    fg_mark(stack);
    FG_FETCH_BUFFER(ELEMENT);
    ELEMENT t;
    E(sqr)(&t, u);
    E(mul)(&t, &t, FG_FETCH(G(SWU_Z)));
    E(sqr)(&p->y, &t);
    E(add)(&p->y, &p->y, &t);
    E(inv)(&p->y, &p->y);
    E(mul)(&p->x, &p->y, FG_FETCH(G(SWU_USUAL_X)));
    E(add)(&p->x, &p->x, FG_FETCH(G(SWU_USUAL_X)));
    E(cmov)(&p->x, FG_FETCH(G(SWU_RARE_X)), E(is_zero)(&p->y));
    for (;; E(mul)(&p->x, &p->x, &t)) {
        E(sqr)(&p->y, &p->x);
        E(add)(&p->y, &p->y, FG_FETCH(G(SWU_A)));
        E(mul)(&p->y, &p->y, &p->x);
        E(add)(&p->y, &p->y, FG_FETCH(G(SWU_B)));
        if (E(root)(&p->y, &p->y, public_sqrt) == FG_OK)
            break;
    }
    G(negate_if)(p, E(low_bit)(u) ^ E(low_bit)(&p->y));
    G(isogeny)(stack, p);
}

static FG_NOINLINE fg_status G(hash)(fg_stack *stack, G(affine) *p, const fg_piece *message, const fg_piece *tag)
{
    fg_mark(stack);
    expander source;
    G(point) sum;
    ELEMENT u;
    if (expand(stack, &source, 2 * DEGREE * BLOCKS_FOR(FE_BITS), message, tag) != FG_OK)
        return FG_ERROR_LENGTH;
    G(point_neutral)(&sum);
    for (unsigned i = 0; i < 2; i++) {
        E(draw)(&u, &source);
        G(map_to_curve)(stack, p, &u);
        G(add_complete)(&sum, p);
    }
    return G(to_affine)(stack, p, &sum) && G(clear_cofactor)(stack, p) ? FG_OK : FG_ERROR_POINT;
}
#else
/* Draws one x after another until one has a y, as half of them do. */
static FG_NOINLINE fg_status G(hash)(fg_stack *stack, G(affine) *p, const fg_piece *message, const fg_piece *tag)
{
    fg_mark(stack);
    expander source;
    if (expand(stack, &source, MOST_BLOCKS, message, tag) != FG_OK)
        return FG_ERROR_LENGTH;
    for (;;) {
        int bit = E(draw)(&p->x, &source);
        if (!G(find_y)(stack, p, public_sqrt))
            continue;
        G(negate_if)(p, bit ^ E(low_bit)(&p->y));
        if (G(clear_cofactor)(stack, p))
            return FG_OK;
    }
}
#endif

#undef sign_of
#undef COORDINATE_BYTES
#undef DEGREE
#undef ELEMENT
#undef E
#undef G
