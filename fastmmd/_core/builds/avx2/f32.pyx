include "../../loops/body.pxi"
