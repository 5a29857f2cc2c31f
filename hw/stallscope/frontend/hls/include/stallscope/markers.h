// What the rewritten source calls to tell the front end of pragmas, streams and the top function's ports.
#pragma once

#define _HLS_FUNCTION __attribute__((nodebug))

extern "C" {
void __stallscope_hls_pragma(int number, const volatile void *variable, long first, long second, long third);
void *__stallscope_hls_port(int position, const void *type, int passing);
void __stallscope_hls_read(const void *stream, void *word);
void __stallscope_hls_write(const void *stream, const void *word);
bool __stallscope_hls_try_read(const void *stream, void *word);
bool __stallscope_hls_try_write(const void *stream, const void *word);
bool __stallscope_hls_can_read(const void *stream);
bool __stallscope_hls_can_write(const void *stream);
unsigned __stallscope_hls_size(const void *stream);
void __stallscope_hls_wait();
bool __stallscope_hls_always();
void __stallscope_hls_begin_task(const void *task);
void __stallscope_hls_end_task();
}

namespace __stallscope {

// Its debug information describes the type.
template <class Type> Type *described;

template <class Type> _HLS_FUNCTION constexpr const volatile void *address(Type &object) { return __builtin_addressof(object); }
template <class Type> _HLS_FUNCTION constexpr const volatile void *address(Type *&pointer) { return pointer; }
template <class Type> _HLS_FUNCTION constexpr const volatile void *address(Type *const &pointer) { return pointer; }
template <class Type> _HLS_FUNCTION constexpr const volatile void *address(Type *__restrict &pointer) { return pointer; }

enum passing { by_value, by_reference, by_pointer };

template <class Type> _HLS_FUNCTION Type *port_memory(int position, passing how) {
    return (Type *)__stallscope_hls_port(position, &described<Type>, how);
}

// A parameter, by its type as it is declared: an array has not yet become a pointer.
template <class Type> struct port {
    _HLS_FUNCTION static Type &at(int position) { return *port_memory<Type>(position, by_value); }
};
template <class Type> struct port<Type &> {
    _HLS_FUNCTION static Type &at(int position) { return *port_memory<Type>(position, by_reference); }
};
template <class Type, decltype(sizeof 0) Count> struct port<Type[Count]> : port<Type (&)[Count]> {};
template <class Type> struct port<Type *> {
    _HLS_FUNCTION static Type *at(int position) { return port_memory<Type>(position, by_pointer); }
};
template <class Type> struct port<Type[]> : port<Type *> {};
template <class Type> struct port<Type *const> : port<Type *> {};
template <class Type> using port_of = port<__remove_restrict(Type)>;

// The comma stores a result as the last port, and does nothing after a call that has none.
struct result {
    int position;
};
template <class Type> _HLS_FUNCTION void operator,(const Type &value, result last) {
    *port_memory<Type>(last.position, by_reference) = value;
}

} // namespace __stallscope
