include "../loops/body.pxi"
