function showSweep(){}
