from fastmmd._core.builds import require

require("generic")
