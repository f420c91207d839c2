// A program that uses libshapes. `publish` packages it as shapes-viewer.
#include <shapes.h>

int main() {
    shapes::Circle circle(1.0);
    circle.scale(2);
    return circle.area() < 1.0;
}
