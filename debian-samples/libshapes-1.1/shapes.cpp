#include "shapes.h"

#include <cstdio>

namespace shapes {

Named::~Named() = default;
Shape::~Shape() = default;

Circle::Circle(double radius) : radius(radius) {}
Circle::~Circle() = default;
std::string Circle::name() const { return "circle"; }
double Circle::area() const { return 3.14159 * radius * radius; }
void Circle::scale(double factor) { radius *= factor; }

void Canvas::add(const std::string &layer, Point point) { layers[layer].push_back(point); }
void Canvas::reserve(std::size_t count) { points.resize(count); }
void Canvas::stamp(std::int64_t time) { stamped = time; }

void Canvas::zoom(long double factor)
{
    for (Point &point : points)
        point = {double(point.x * factor), double(point.y * factor)};
}

int Canvas::log(const char *format, std::va_list arguments)
{
    return std::vprintf(format, arguments);
}

void Canvas::clear() { points.clear(); }

}  // namespace shapes
