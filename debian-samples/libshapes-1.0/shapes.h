#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace shapes {

struct Point {
    double x, y;
};

class Named {
public:
    virtual ~Named();
    virtual std::string name() const = 0;

protected:
    long serial = 0;
};

class Shape {
public:
    virtual ~Shape();
    virtual double area() const = 0;
};

// The second base class gives it thunks, whose offsets differ between architectures.
class Circle : public Named, public Shape {
public:
    explicit Circle(double radius);
    ~Circle() override;
    std::string name() const override;
    double area() const override;
    void scale(int factor);

private:
    double radius;
};

// size_t, int64_t, long double and va_list are each mangled in more than one way.
class Canvas {
public:
    void add(const std::string &layer, Point point);
    void reserve(std::size_t count);
    void stamp(std::int64_t time);
    void zoom(long double factor);
    int log(const char *format, std::va_list arguments);

private:
    std::map<std::string, std::vector<Point>> layers;
    std::vector<Point> points;
    std::int64_t stamped = 0;
};

}  // namespace shapes
