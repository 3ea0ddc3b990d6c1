use tensor_expr::tensor_expr;

macro_rules! twice {
    ($x:ident) => {
        $x * 2
    };
}

fn main() {
    tensor_expr!(twice!(x));
}
