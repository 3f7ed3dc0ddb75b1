/* What a fieldgen function returns when it can fail. On failure its outputs are zero. */
#ifndef FG_STATUS_H
#define FG_STATUS_H

typedef enum {
    FG_OK = 0,
    FG_ERROR_ENCODING = 1, /* the bytes are not a value in the field */
    FG_ERROR_NO_ROOT = 2   /* the value is not a square */
} fg_status;

#if defined(__GNUC__)
#define FG_MUST_USE __attribute__((warn_unused_result))
#else
#define FG_MUST_USE
#endif

#endif
