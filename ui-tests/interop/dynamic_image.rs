use tensor_expr::tensor_expr;

fn main() {
    let x = image::DynamicImage::new_rgb8(2, 2);
    tensor_expr!(x + 1);
}
