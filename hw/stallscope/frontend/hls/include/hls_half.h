// half: a float of 16 bits. Each operation is made in float, and its result is rounded.
#pragma once

typedef _Float16 half;
