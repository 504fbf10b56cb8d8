//! Reads the rule table in place, from a memory-mapped file whose layout `format` describes.
//!
//! An fst (a minimal finite-state transducer) maps the key of each source side, which is its
//! symbols encoded as bytes, to the offset of its rules. The fst serves as a trie, and a prefix of a
//! source side is one of its nodes. Rules are decoded only when they are listed.

use fst::raw::{Fst, Node, Output};
use fst::{IntoStreamer, Streamer};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::key;
use crate::rule::Rules;
use crate::symbol::Symbol;

const CACHE_LINE_BYTES: usize = 64;

pub(crate) struct Table {
    index: Fst<Section<u8>>,
    rules: Section<u8>,
}

impl Table {
    pub fn open(store: &Store) -> Result<Self> {
        let index = Fst::new(store.section("index")?).map_err(|cause| store.damaged(cause))?;
        Ok(Self { index, rules: store.section("rules")? })
    }

    #[inline]
    pub fn root(&self) -> TablePrefix<'_> {
        TablePrefix { node: self.index.root(), output: Output::zero() }
    }

    /// Extends `prefix` by `symbol`. Returns `None` if no source side begins with the result.
    #[inline]
    pub fn then<'t>(&'t self, prefix: TablePrefix<'t>, symbol: Symbol) -> Option<TablePrefix<'t>> {
        let then_byte = |TablePrefix { node, output }: TablePrefix, byte| {
            let transition = node.transition(node.find_input(byte)?);
            let node = self.index.node(transition.addr);
            Some(TablePrefix { node, output: output.cat(transition.out) })
        };
        match symbol {
            Symbol::Gap => then_byte(prefix, key::GAP),
            Symbol::Word(word) => key::word_bytes(word).try_fold(prefix, then_byte),
        }
    }

    #[inline]
    pub fn prefetch(&self, offset: u64) {
        self.rules.prefetch(offset as usize);
        self.rules.prefetch((offset as usize).wrapping_add(CACHE_LINE_BYTES));
    }

    /// The rules at `offset`. A malformed offset has none.
    #[inline]
    pub fn rules(&self, offset: u64) -> Rules<'_> {
        Rules::new(self.rules.get(offset as usize..).unwrap_or_default())
    }

    /// Visits the source sides whose keys begin with `prefix`, in the order of their keys.
    pub fn try_for_each_side<E>(
        &self,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8], Rules) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut stream = self.index.range().ge(prefix).into_stream();
        while let Some((key, offset)) = stream.next().filter(|(key, _)| key.starts_with(prefix)) {
            visit(key, self.rules(offset.value()))?;
        }
        Ok(())
    }
}

/// The node of the fst that the key bytes of a prefix lead to.
#[derive(Clone, Copy)]
pub(crate) struct TablePrefix<'t> {
    node: Node<'t>,
    /// The sum of the outputs on the path to `node`.
    output: Output,
}

impl TablePrefix<'_> {
    /// The offset of the rules of the source side that is exactly this prefix, if there is one.
    #[inline]
    pub fn offset(&self) -> Option<u64> {
        self.node.is_final().then(|| self.output.cat(self.node.final_output()).value())
    }
}
