include "../../loops/float64.pxi"
