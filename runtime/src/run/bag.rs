//! Sums picked rows without copying them first.

use super::context::Cx;
use super::value::Value;
use super::work::{Indexing, Nest, Work};
use crate::element::{DType, with_primitive};
use crate::error::Result;
use crate::nest::Form;
use crate::routine::indexed::Bag;
use crate::schedule::limits::{INDEX_COST, SHORT_ROW};
use crate::strided::{LAST, Slots};

const BAG: &Form = &Form { cost: INDEX_COST, updates: true, has_planes: true, ..Form::with_fixed(1) };

/// The nest that sums `terms` over the `reduced` slots straight from their table, with its rescue, and its inputs. There is
/// one if they are all of a gather of long rows of floats, which are kept.
pub(super) fn bag<'a>(
    cx: Cx<'a>,
    mut terms: Value<'a>,
    reduced: Slots,
) -> Result<Option<(Nest<'a>, &'a [Value<'a>])>> {
    terms.normalise();
    let gather = terms.pending().filter(|deferred| deferred.is_owned_by(cx) && terms.is_all_of(deferred));
    let Some((Work::Nest(Nest { indexing: Some(Indexing::Gather(axes)), .. }), inputs)) =
        gather.map(|deferred| (deferred.work, deferred.inputs))
    else {
        return Ok(None);
    };
    let has_rows = inputs[0].stride(LAST) == 1 && inputs[1..].iter().all(|index| index.stride(LAST) == 0);
    if !has_rows
        || reduced.has(LAST)
        || terms.size(LAST) < SHORT_ROW
        || !matches!(terms.dtype, DType::F32 | DType::F64)
    {
        return Ok(None);
    }
    super::took("bag");
    with_primitive!(float T = terms.dtype => {
        let bag = cx.put(Bag::<T>::new(axes))?;
        Ok(Some((Nest { rescue: Some(bag), ..Nest::new(bag.adding(), BAG) }, inputs)))
    })
}
