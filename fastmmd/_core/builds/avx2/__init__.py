from fastmmd._core.builds import require

require("avx2")
