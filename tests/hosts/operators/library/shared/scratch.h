#pragma once
unsigned long ScratchBytes();
