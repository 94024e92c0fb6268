"""Sparse derivatives, which must equal the dense ones, and sparse matrices."""
from grammar import Grammar


def against_dense(kind: str, function: str) -> str:
    name = kind.capitalize()
    sparse = f"sparse{name}(at: `x`, pattern: {kind}Sparsity(at: `x`, of: {function}), of: {function})"
    return f'show("gradient", unlessUnequal(gradient(at: `x`, of: `f`), {sparse}, {kind}(at: `x`, of: {function})))'


SPARSE = Grammar(
    support=["Sparsity.talus"],
    expressions={
        "Vector": [(1, "matmul(sparseJacobian(at: `Vector`) { `each``nested``fn a:Vector`\n`body Vector`}, `Vector`)"),
                   (1, "`each`solve(thinned(dominant(`Matrix`)), `Vector`)"),
                   (1, "`each`matmul(`Vector`, thinned(`Matrix`) - thinned(`Matrix`).transposed())")]},
    queries={
        "first order": [(30, against_dense("jacobian", "`f`")),
                        (30, against_dense("jacobian", "{ v in ([`f`(v)], sin(v.flattened())) }"))],
        "second order": [(40, against_dense("hessian", "`f`")),
                         (20, against_dense("jacobian", "{ v in gradient(at: v, of: `f`) }"))]})
