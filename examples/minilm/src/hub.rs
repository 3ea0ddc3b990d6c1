//! Finds a model's files, and fetches them from the Hugging Face hub if need be.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

/// Its weights take 90 MB, and are under the Apache 2.0 licence.
pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// `model` itself if it is a folder. Otherwise it names a model on the hub, which is kept in the user's cache.
pub fn folder_of(model: &str) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        return Ok(model.into());
    }
    let is_name =
        model.split('/').count() == 2 && model.split('/').all(|part| part.starts_with(char::is_alphanumeric));
    ensure!(is_name, "{model} is no folder, and no name such as {DEFAULT_MODEL}");
    let folder =
        dirs::cache_dir().context("there is no folder for caches")?.join("tensor-expr-minilm").join(model);
    let hub = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        let (url, path) = (format!("{hub}/{model}/resolve/main/{file}"), folder.join(file));
        if !path.exists() {
            eprintln!("fetching {url}");
            fetch(&url, &path)
                .with_context(|| format!("{model} is no folder, and {url} cannot be fetched"))?;
        }
    }
    Ok(folder)
}

fn fetch(url: &str, path: &Path) -> Result<()> {
    let trust = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let response = Agent::config_builder().tls_config(trust).build().new_agent().get(url).call()?;
    fs::create_dir_all(path.with_file_name(""))?;
    let mut file = AtomicWriteFile::open(path)?;
    io::copy(&mut response.into_body().into_reader(), &mut file)?;
    Ok(file.commit()?)
}
