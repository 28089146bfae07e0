"""`Resize` and `Upsample`: their old forms, their shape, and their `aten` ops."""
