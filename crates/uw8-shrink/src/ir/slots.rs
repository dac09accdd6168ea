//! Gives locals their indices. The locals of one type form one declared group, so types never interleave.

use super::{Func, Local, Ty, VarSet};

/// The slots that the locals of one type span.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub ty: Ty,
    pub first: u32,
    pub last: u32,
}

/// At most one group for each type, in the order of their slots.
pub struct Groups([Group; 4], usize);

impl std::ops::Deref for Groups {
    type Target = [Group];

    fn deref(&self) -> &[Group] {
        &self.0[..self.1]
    }
}

impl Func {
    pub fn groups(&self) -> Groups {
        let mut groups = [Ty::I32, Ty::I64, Ty::F32, Ty::F64].map(|ty| Group { ty, first: u32::MAX, last: 0 });
        for local in self.locals[self.params()..].iter().filter(|local| local.has_slot()) {
            let group = &mut groups[local.ty as usize];
            (group.first, group.last) = (group.first.min(local.slot), group.last.max(local.slot));
        }
        groups.sort_unstable_by_key(|group| group.first);
        Groups(groups, groups.iter().take_while(|group| group.first != u32::MAX).count())
    }

    /// Whether the slots can be declared as one group for each type.
    pub fn slots_are_grouped(&self) -> bool {
        let groups = self.groups();
        groups.first().is_none_or(|group| group.first as usize >= self.params())
            && groups.windows(2).all(|pair| pair[0].last < pair[1].first)
    }

    /// The count and type of each declaration.
    pub fn declarations(&self) -> impl ExactSizeIterator<Item = (u32, Ty)> {
        let groups = self.groups();
        let mut base = self.params() as u32;
        (0..groups.len()).map(move |index| {
            let group = groups[index];
            let limit = groups.get(index + 1).map_or(u32::MAX, |next| next.first);
            let end = (base + u32::from(self.declared[group.ty as usize])).clamp(group.last + 1, limit);
            (end - std::mem::replace(&mut base, end), group.ty)
        })
    }

    /// Frees the locals that the code no longer uses, and finds slots for the new ones.
    pub fn settle(&mut self) {
        let used = self.code.iter().filter_map(|instr| instr.op.var()).fold(0 as VarSet, |set, var| set | 1 << var);
        let params = self.params();
        for (var, local) in self.locals.iter_mut().enumerate().skip(params) {
            if used >> var & 1 == 0 {
                local.slot = Local::FREE;
            }
        }
        while self.locals.last().is_some_and(|local| local.slot == Local::FREE) {
            self.locals.pop();
        }
        for var in params..self.locals.len() {
            if self.locals[var].slot == Local::NEW {
                self.locals[var].slot = self.open_slot(self.locals[var].ty);
            }
        }
    }

    /// The first unused slot from the start of this type's group, moving later groups up if it is theirs.
    fn open_slot(&mut self, ty: Ty) -> u32 {
        let groups = self.groups();
        let Some(group) = groups.iter().find(|group| group.ty == ty) else {
            return groups.last().map_or(self.params() as u32, |group| group.last + 1);
        };
        let taken = |slot: u32| self.locals.iter().any(|local| local.slot == slot);
        let slot = (group.first..=group.last).find(|&slot| !taken(slot)).unwrap_or(group.last + 1);
        if taken(slot) {
            self.locals
                .iter_mut()
                .filter(|local| (slot..Local::STACKED).contains(&local.slot))
                .for_each(|l| l.slot += 1);
        }
        slot
    }

    /// Forgets the slots and numbers the locals in use from the first free index.
    pub fn reset_slots(&mut self) {
        let params = self.params();
        for (var, local) in self.locals.iter_mut().enumerate() {
            local.slot = if var < params { var as u32 } else { Local::NEW };
        }
        self.declared = [0; 4];
        self.settle();
    }
}
