//! Arrow arrays of the few types that our tables have.

use crate::document::Strings;
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, Int64Array, ListArray, StringArray, StructArray,
};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef};
use std::sync::Arc;

/// A whole column at once.
pub fn column(strings: &Strings) -> ArrayRef {
    let (text, ends) = strings.parts();
    let offsets = [0].into_iter().chain(ends.iter().map(|&end| end as i32)).collect::<Vec<_>>();
    Arc::new(StringArray::new(OffsetBuffer::new(offsets.into()), text.as_bytes().into(), None))
}

/// For each item, one of the `values`. An item without one takes the last.
pub fn dictionary<T>(items: &[T], number: impl Fn(&T) -> Option<usize>, values: &ArrayRef) -> ArrayRef {
    let last = values.len() - 1;
    let keys = Int32Array::from_iter_values(items.iter().map(|item| number(item).unwrap_or(last).min(last) as i32));
    Arc::new(DictionaryArray::new(keys, values.clone()))
}

pub fn without_dictionaries(kind: &DataType) -> DataType {
    let plain =
        |field: &FieldRef| Arc::new(Field::clone(field).with_data_type(without_dictionaries(field.data_type())));
    match kind {
        DataType::Dictionary(_, values) => DataType::clone(values),
        DataType::List(field) => DataType::List(plain(field)),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(plain).collect()),
        other => other.clone(),
    }
}

pub fn strings<'a, T, S: AsRef<str>>(items: &'a [T], value: impl Fn(&'a T) -> S) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(items.iter().map(value)))
}

/// Numbers are signed, since Spark has no others.
pub fn offsets<T>(items: &[T], value: impl Fn(&T) -> u64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(items.iter().map(|item| value(item) as i64)))
}

pub fn numbers<T>(items: &[T], value: impl Fn(&T) -> usize) -> ArrayRef {
    Arc::new(Int32Array::from_iter_values(items.iter().map(|item| value(item) as i32)))
}

pub fn flags<T>(items: &[T], value: impl Fn(&T) -> bool) -> ArrayRef {
    Arc::new(BooleanArray::from(BooleanBuffer::collect_bool(items.len(), |index| value(&items[index]))))
}

pub fn lists<T>(items: &[T], length: impl Fn(&T) -> usize, values: ArrayRef) -> ArrayRef {
    let field = Arc::new(Field::new("element", values.data_type().clone(), false));
    Arc::new(ListArray::new(field, OffsetBuffer::from_lengths(items.iter().map(length)), values, None))
}

pub fn structs<const N: usize>(columns: [(&str, ArrayRef); N]) -> ArrayRef {
    let field = |name: &str, column: &ArrayRef| {
        Arc::new(Field::new(name, column.data_type().clone(), name.starts_with("head") || name == "error"))
    };
    Arc::new(StructArray::from(
        columns.into_iter().map(|(name, column)| (field(name, &column), column)).collect::<Vec<_>>(),
    ))
}
