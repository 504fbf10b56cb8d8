//! `hiero nmt`, on number words in three languages.
//!
//! A sandbox starts with the generated corpora `a.{de,en}`, `b.{fr,en}` and `dev.{de,en,fr}`, and
//! with `model/`, which format version 1 stored after [`STORED`] with 600 steps.

mod experiments;
mod hybrid;
mod lists;
mod training;
mod translating;

use crate::sandbox::Sandbox;

const DATA: &str = "nmt train --pair de:a.de,en:a.en --pair fr:b.fr,en:b.en \
    --dev de:dev.de,en:dev.en --dev fr:dev.fr,en:dev.en --pretokenized --threads 1 --device cpu";
const SMALL: &str = "--width 16 --heads 2 --feed-forward 24 --encoder-layers 2 --decoder-layers 2 \
    --batch-tokens 300 --learning-rate 0.004 --warmup 100";
const STORED: &str = "--align-loss adversarial --lambda 0.01 --dropout 0 --average 1 --validate-every 600 --optimizer adam --weight-decay 0 --running-average 0";

fn sandbox() -> Sandbox {
    Sandbox::of_fixture("nmt-1")
}
